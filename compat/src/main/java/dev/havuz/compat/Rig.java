package dev.havuz.compat;

import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Pooler;
import dev.havuz.testkit.process.Teardown;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL, and the pooler in front of it. All applications share one database, and so one pool.
 * Each also has a database of its own, for work that holds one backend while it needs another,
 * which two applications on one pool of 2 could not do without a deadlock.
 */
final class Rig {
  private static final String LOGIN = "compat";
  private static final String PASSWORD = "throw-away";
  private static final String SHARED = "shared";
  private static final int MAX_CLIENTS = 300;

  private final Options options;
  private final ThrowawayPostgres postgres;
  private final @Nullable Pooler pooler;

  Rig(Options options, List<Client> clients, Teardown teardown, Path folder) throws Exception {
    this.options = options;
    postgres = teardown.open(this::startPostgres);
    createDatabases(clients);
    pooler = options.direct ? null : teardown.open(() -> startPooler(folder));
  }

  String describe() {
    String name = options.pgbouncer == null ? "Havuz" : "PgBouncer";
    return "PostgreSQL %s, %s"
        .formatted(
            postgres.majorVersion(), options.direct ? "direct" : "through " + name + ", pool of 2");
  }

  Map<String, String> environment(Client client) {
    return Map.of(
        "PGHOST",
        ThrowawayPostgres.HOST,
        "PGPORT",
        Integer.toString(port()),
        "PGUSER",
        LOGIN,
        "PGPASSWORD",
        PASSWORD,
        "PGDATABASE",
        SHARED,
        "OWN_DATABASE",
        client.ownDatabase());
  }

  /** Prepares a login to the shared database, by the way that the applications take. */
  WireClient.Builder client() {
    return login(port(), SHARED);
  }

  /** How many of the distinct reads so far Havuz found inert. Empty without Havuz. */
  Optional<String> inertReads() {
    if (pooler == null || options.pgbouncer != null) {
      return Optional.empty();
    }
    try (WireClient console = login(port(), "pgbouncer").connect()) {
      List<Boolean> reads =
          console.query("SHOW QUERIES").orThrow().records().stream()
              .filter(row -> "read".equals(row.get("kind")) && row.get("inert") != null)
              .map(row -> "yes".equals(row.get("inert")))
              .toList();
      int inert = Collections.frequency(reads, true);
      return Optional.of(
          "%s of %s distinct reads (%s%%) are inert."
              .formatted(inert, reads.size(), 100 * inert / Math.max(1, reads.size())));
    }
  }

  void keepLogs(Path folder) throws IOException {
    Files.writeString(folder.resolve("postgres.log"), postgres.log());
    if (pooler != null) {
      Files.writeString(folder.resolve("pooler.log"), pooler.process().output());
    }
  }

  private int port() {
    return pooler == null ? postgres.port() : pooler.port();
  }

  private static WireClient.Builder login(int port, String database) {
    return WireClient.tcp(port).user(LOGIN).password(PASSWORD).database(database);
  }

  private ThrowawayPostgres startPostgres() {
    return ThrowawayPostgres.builder()
        .setting("max_connections", MAX_CLIENTS)
        .setting("password_encryption", "scram-sha-256")
        .setting("log_statement", options.logs == null ? "none" : "all")
        .setting("log_line_prefix", "%m [%p] %d [%a] ")
        .hba("host all all all scram-sha-256")
        .start();
  }

  private void createDatabases(List<Client> clients) throws IOException {
    postgres.execute("CREATE ROLE %s LOGIN CREATEDB PASSWORD '%s'".formatted(LOGIN, PASSWORD));
    for (int n = 0; n < 4; n++) {
      postgres.execute("CREATE ROLE clerk_%s ROLE %s".formatted(n, LOGIN));
    }
    postgres.execute("CREATE DATABASE %s OWNER %s".formatted(SHARED, LOGIN));
    try (WireClient owner = login(postgres.port(), SHARED).connect()) {
      owner.query(Files.readString(Toolchain.apps().resolve("schema.sql"))).orThrow();
    }
    for (Client client : clients) {
      postgres.execute(
          "CREATE DATABASE %s OWNER %s TEMPLATE %s".formatted(client.ownDatabase(), LOGIN, SHARED));
    }
  }

  private Pooler startPooler(Path folder) throws IOException {
    String ini =
        """
        [databases]
        * = host=%s port=%s

        [pgbouncer]
        pool_mode = transaction
        default_pool_size = 2
        max_client_conn = %s
        auth_type = scram-sha-256
        """
            .formatted(ThrowawayPostgres.HOST, postgres.port(), MAX_CLIENTS);
    String userlist = "\"%s\" \"%s\"\n".formatted(LOGIN, PASSWORD);
    return options.pgbouncer == null
        ? Pooler.start(
            List.of(Checkout.launcher()),
            folder,
            ini + "threads = 4\nstats_users = " + LOGIN + "\n",
            userlist)
        : Pooler.start(Pooler.pgbouncerCommand(options.pgbouncer, folder), folder, ini, userlist);
  }
}
