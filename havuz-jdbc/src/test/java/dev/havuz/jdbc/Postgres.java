package dev.havuz.jdbc;

import dev.havuz.testkit.ThrowawayPostgres;

/** The server that the tests share, which ends with the JVM. */
public final class Postgres {
  public static final ThrowawayPostgres SERVER = ThrowawayPostgres.start();

  private Postgres() {}

  public static String url() {
    return url(SERVER.port(), ThrowawayPostgres.DATABASE);
  }

  static String url(int port, String database) {
    return "jdbc:postgresql://127.0.0.1:" + port + "/" + database;
  }

  static void use(HavuzDataSource pool) {
    pool.setJdbcUrl(url());
    pool.setUsername(ThrowawayPostgres.SUPERUSER);
  }

  static void awaitEnd(String pid) {
    PoolFixture.until(
        () -> SERVER.execute("SELECT FROM pg_stat_activity WHERE pid = " + pid).isEmpty());
  }

  static String value(String sql) {
    return SERVER.execute(sql).get(0).get(0);
  }
}
