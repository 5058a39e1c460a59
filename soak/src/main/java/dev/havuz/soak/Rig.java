package dev.havuz.soak;

import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Child;
import dev.havuz.testkit.process.Pooler;
import dev.havuz.testkit.process.Teardown;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Havuz, then the fault relay, then PostgreSQL. */
final class Rig {
  /** An answer that takes longer counts as a hang. */
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final int LOG_LINES = 100;

  private static final String BACKENDS =
      " FROM pg_stat_activity WHERE usename = '" + Bank.LOGIN + "'";

  private static final String CONFIG =
      """
      [databases]
      bank = host=%s port=%s

      [pgbouncer]
      pool_mode = transaction
      threads = 4
      default_pool_size = 5
      max_client_conn = %s
      auth_type = scram-sha-256
      admin_users = bank
      server_lifetime = 60
      log_connections = 0
      """;

  private final ThrowawayPostgres postgres;
  private final FaultRelay relay;
  private final Pooler havuz;

  Rig(Teardown teardown, int clients) throws Exception {
    postgres = teardown.open(ThrowawayPostgres::start);
    postgres.execute("CREATE ROLE " + Bank.LOGIN + " LOGIN");
    postgres.execute("CREATE DATABASE " + Bank.LOGIN + " OWNER " + Bank.LOGIN);
    try (WireClient owner = direct().connect()) {
      owner.query(Bank.SCHEMA).orThrow();
    }
    relay = teardown.open(() -> FaultRelay.to(postgres.port()));
    Path folder = teardown.temporaryFolder("havuz-soak");
    // A client that has just left may still be counted.
    String ini = CONFIG.formatted(ThrowawayPostgres.HOST, relay.port(), 2 * clients + 10);
    String userlist = "\"%1$s\" \"%1$s\"\n".formatted(Bank.LOGIN);
    havuz = teardown.open(() -> Pooler.start(List.of(Checkout.launcher()), folder, ini, userlist));
  }

  ThrowawayPostgres postgres() {
    return postgres;
  }

  FaultRelay relay() {
    return relay;
  }

  Child process() {
    return havuz.process();
  }

  WireClient.Builder pooled() {
    return login(havuz.port());
  }

  WireClient.Builder direct() {
    return login(postgres.port());
  }

  WireClient.Builder console() {
    return pooled().database("pgbouncer");
  }

  /** What Havuz and PostgreSQL are doing now. */
  String scene() throws IOException {
    StringJoiner scene = new StringJoiner("\n");
    try (WireClient console = console().connect()) {
      for (String view : List.of("POOLS", "SERVERS")) {
        console.query("SHOW " + view).records().forEach(row -> scene.add(view + " " + row));
      }
    }
    postgres
        .execute("SELECT pid, state, wait_event, now() - state_change, query" + BACKENDS)
        .forEach(row -> scene.add("pg_stat_activity " + row));
    List<String> log = process().output().lines().toList();
    log.subList(Math.max(0, log.size() - LOG_LINES), log.size()).forEach(scene::add);
    return scene.toString();
  }

  /** The queries that still run for clients which left some time ago. */
  List<String> abandonedQueries() {
    String old = " AND state = 'active' AND query_start < now() - interval '5 s'";
    return postgres.execute("SELECT query" + BACKENDS + old).stream()
        .map(row -> String.valueOf(row.get(0)))
        .toList();
  }

  /** The first lines in which Havuz has logged a fault of its own. */
  List<String> complaints() throws IOException {
    Pattern complaint = Pattern.compile("internal error|Exception|Error\\b|^\\s+at ");
    return process().output().lines().filter(complaint.asPredicate()).limit(20).toList();
  }

  private static WireClient.Builder login(int port) {
    return WireClient.tcp(port)
        .user(Bank.LOGIN)
        .database(Bank.LOGIN)
        .password(Bank.LOGIN)
        .timeout(PATIENCE);
  }
}
