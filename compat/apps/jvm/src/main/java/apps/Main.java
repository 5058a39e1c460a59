package apps;

/** Starts the application that the argument names. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "pgjdbc" -> PgjdbcApp.run();
      case "hibernate" -> HibernateApp.run();
      case "flyway" -> FlywayApp.run();
      default -> throw new IllegalArgumentException(args[0]);
    }
    System.out.println("done");
  }
}
