package dev.havuz.bench;

import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Pooler;
import dev.havuz.testkit.process.Teardown;
import dev.havuz.testkit.wire.WireClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The servers under test: one PostgreSQL, and the poolers in front of it. */
final class Rig {
  /** The name of both the role and its database. */
  static final String LOGIN = "bench";

  static final int POOL_SIZE = 10;

  /** Room for the pools, and for connections of the last run that are still closing. */
  private static final int SPARE_CONNECTIONS = 100;

  private final Teardown teardown;
  private final Path folder;
  private final int maxClients;
  private final ThrowawayPostgres postgres;
  private final List<Target> targets = new ArrayList<>();

  Rig(Options options, Teardown teardown) throws Exception {
    this.teardown = teardown;
    folder = teardown.temporaryFolder("havuz-bench");
    maxClients =
        options.workloads().stream().mapToInt(Workload::clients).max().orElseThrow()
            + SPARE_CONNECTIONS;
    postgres = startPostgres(options.direct ? maxClients : SPARE_CONNECTIONS);
    String threads = options.threads == null ? "" : "threads = " + options.threads + "\n";
    startPooler("Havuz", List.of(Checkout.launcher()), threads);
    if (options.pgbouncer != null) {
      startPooler("PgBouncer", Pooler.pgbouncerCommand(options.pgbouncer, folder), "");
    }
    if (options.direct) {
      targets.add(direct());
    }
  }

  /** Havuz comes first. */
  List<Target> targets() {
    return List.copyOf(targets);
  }

  Target direct() {
    return new Target("Direct", postgres.port(), Optional.empty());
  }

  Path folder() {
    return folder;
  }

  ThrowawayPostgres postgres() {
    return postgres;
  }

  /** Runs SQL as the role that pgbench uses, so that it owns what the SQL makes. */
  void setUp(String sql) {
    try (WireClient client = postgres.client().user(LOGIN).database(LOGIN).connect()) {
      client.query(sql).orThrow();
    }
  }

  private ThrowawayPostgres startPostgres(int maxConnections) throws Exception {
    ThrowawayPostgres server =
        teardown.open(
            ThrowawayPostgres.builder()
                    .setting("max_connections", maxConnections)
                    .setting("shared_buffers", "256MB")
                    .hba("host all " + ThrowawayPostgres.SUPERUSER + " all reject")
                ::start);
    server.execute("CREATE ROLE %s LOGIN".formatted(LOGIN));
    server.execute("CREATE DATABASE %s OWNER %s".formatted(LOGIN, LOGIN));
    return server;
  }

  private void startPooler(String name, List<String> command, String ownSettings) throws Exception {
    String userlist = "\"%s\" \"\"\n".formatted(LOGIN);
    Pooler pooler =
        teardown.open(() -> Pooler.start(command, folder, sharedConfig() + ownSettings, userlist));
    targets.add(new Target(name, pooler.port(), Optional.of(pooler.process())));
  }

  private String sharedConfig() {
    return """
        [databases]
        %s = host=%s port=%s

        [pgbouncer]
        pool_mode = transaction
        default_pool_size = %s
        max_client_conn = %s
        max_prepared_statements = 200
        auth_type = trust
        log_connections = 0
        log_disconnections = 0
        """
        .formatted(LOGIN, ThrowawayPostgres.HOST, postgres.port(), POOL_SIZE, maxClients);
  }
}
