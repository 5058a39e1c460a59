package dev.havuz.testkit.demo;

import static dev.havuz.testkit.ThrowawayPostgres.HOST;

import dev.havuz.testkit.Ports;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Pooler;
import dev.havuz.testkit.process.Teardown;
import dev.havuz.testkit.wire.WireClient;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;

/** Puts Havuz in front of a throw-away PostgreSQL, and shows many clients on a few backends. */
public final class Demo {
  /** The name of both the role and its database. */
  private static final String NAME = "demo";

  private static final int CLIENTS = 100;
  private static final int BACKENDS = 5;
  private static final Duration REFRESH = Duration.ofSeconds(1);
  private static final String USAGE =
      """
      Usage: havuz demo
      Starts a throw-away PostgreSQL with Havuz in front of it, and runs until Ctrl-C.\
      """;

  private final Teardown teardown;
  private final String password = randomPassword();

  private Demo(Teardown teardown) {
    this.teardown = teardown;
  }

  public static void main(String[] args) throws InterruptedException {
    if (args.length == 0) {
      System.exit(Teardown.run("havuz demo", teardown -> new Demo(teardown).run()));
    } else if (List.of("-h", "--help").contains(args[0])) {
      System.out.println(USAGE);
    } else {
      System.err.println(USAGE);
      System.exit(2);
    }
  }

  private void run() throws Exception {
    System.out.println("Starting a throw-away PostgreSQL, and Havuz in front of it...");
    ThrowawayPostgres postgres = startPostgres();
    int httpPort = Ports.free();
    Pooler havuz = startHavuz(postgres, httpPort);
    WireClient console = teardown.open(login(havuz, "pgbouncer")::connect);
    Crowd crowd = teardown.open(() -> new Crowd(login(havuz, NAME), CLIENTS));
    Dashboard dashboard = teardown.open(() -> new Dashboard(crowd, console, NAME));
    introduce(postgres, havuz, httpPort);
    while (!havuz.process().awaitEnd(REFRESH)) {
      dashboard.refresh();
    }
    throw new IllegalStateException("Havuz has stopped:\n" + havuz.process().output());
  }

  private ThrowawayPostgres startPostgres() throws Exception {
    ThrowawayPostgres postgres =
        teardown.open(
            ThrowawayPostgres.builder()
                    .setting("password_encryption", "scram-sha-256")
                    .hba("host all all all scram-sha-256")
                ::start);
    postgres.execute("CREATE ROLE %s LOGIN PASSWORD '%s'".formatted(NAME, password));
    postgres.execute("CREATE DATABASE %s OWNER %s".formatted(NAME, NAME));
    return postgres;
  }

  private Pooler startHavuz(ThrowawayPostgres postgres, int httpPort) throws Exception {
    String ini =
        """
        [databases]
        %s = host=%s port=%s

        [pgbouncer]
        pool_mode = transaction
        default_pool_size = %s
        max_client_conn = 1000
        auth_type = scram-sha-256
        stats_users = %s
        http_listen = %s:%s
        """
            .formatted(NAME, HOST, postgres.port(), BACKENDS, NAME, HOST, httpPort);
    String userlist = "\"%s\" \"%s\"\n".formatted(NAME, password);
    Path folder = teardown.temporaryFolder("havuz-demo");
    return teardown.open(() -> Pooler.start(List.of(Checkout.launcher()), folder, ini, userlist));
  }

  private WireClient.Builder login(Pooler havuz, String database) {
    return WireClient.tcp(havuz.port()).user(NAME).password(password).database(database);
  }

  private void introduce(ThrowawayPostgres postgres, Pooler havuz, int httpPort) {
    System.out.print(
        """

        %s clients are sharing a pool of %s on PostgreSQL %s. Join them from another terminal:

        psql postgres://%s:%s@%s:%s/%s

        Watch the pool at %s
        The admin console is the database "pgbouncer". Ctrl-C stops and removes everything.

        """
            .formatted(
                CLIENTS,
                BACKENDS,
                postgres.majorVersion(),
                NAME,
                password,
                HOST,
                havuz.port(),
                NAME,
                "http://%s:%s@%s:%s/".formatted(NAME, password, HOST, httpPort)));
  }

  /** In hex, which neither a URL nor a shell needs quoted. */
  private static String randomPassword() {
    byte[] bytes = new byte[12];
    new SecureRandom().nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
