package dev.havuz.bench;

import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Pooler;
import dev.havuz.testkit.process.Teardown;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** What {@code bench/run --tenants} runs: many databases under one cap, with skewed load. */
final class TenantBench {
  private static final int CAP = 80;
  private static final String CONFIG =
      """
      [databases]
      * = host=%s port=%s

      [pgbouncer]
      pool_mode = transaction
      auth_type = trust
      default_pool_size = %3$s
      max_client_conn = 1000
      log_connections = 0
      log_disconnections = 0
      %4$s = %3$s
      """;

  private final Options options;
  private final Teardown teardown;
  private final Path folder;
  private final ThrowawayPostgres postgres;
  private final Map<String, TenantLoad> runs = new LinkedHashMap<>();

  TenantBench(Options options, Teardown teardown) throws Exception {
    this.options = options;
    this.teardown = teardown;
    folder = teardown.temporaryFolder("havuz-bench");
    // A pooler may overshoot its cap, and should not be failed for that.
    postgres =
        teardown.open(
            ThrowawayPostgres.builder()
                    .setting("max_connections", 4 * CAP)
                    .setting("autovacuum", "off")
                ::start);
  }

  void run() throws Exception {
    createDatabases();
    measure("Havuz", List.of(Checkout.launcher()), "max_server_connections");
    if (options.pgbouncer != null) {
      // With one user, this is its nearest to a cap for the server.
      measure(
          "PgBouncer", Pooler.pgbouncerCommand(options.pgbouncer, folder), "max_user_connections");
    }
    System.out.printf(
        "- Machine: %s%n- PostgreSQL: %s%n- %s databases under a cap of %s; %s s after %s s of warm-up%n",
        Preamble.machine(),
        postgres.execute("SHOW server_version").get(0).get(0),
        Tenant.COUNT,
        CAP,
        options.seconds,
        options.warmupSeconds());
    System.out.printf(
        "- Different backends that answered: %s%n%n",
        runs.entrySet().stream()
            .map(run -> run.getKey() + " " + run.getValue().backends())
            .collect(Collectors.joining(", ")));
    List<Tenant> all = Tenant.all();
    printHeader();
    all.stream().filter(Tenant::isBusy).forEach(tenant -> printRow(List.of(tenant)));
    List<Integer> bands = List.of(Tenant.BUSY_CLIENTS.size(), 14, 44, Tenant.COUNT);
    for (int i = 1; i < bands.size(); i++) {
      printRow(all.subList(bands.get(i - 1), bands.get(i)));
    }
    System.out.printf("%nEach tenant:%n%n");
    printHeader();
    all.forEach(tenant -> printRow(List.of(tenant)));
  }

  private void createDatabases() {
    postgres.execute("CREATE ROLE " + Rig.LOGIN + " LOGIN");
    postgres.execute(
        "template1", "CREATE TABLE item AS SELECT 1 AS id; GRANT SELECT ON item TO " + Rig.LOGIN);
    String strategy = postgres.majorVersion() >= 15 ? " STRATEGY file_copy" : "";
    Tenant.all()
        .forEach(tenant -> postgres.execute("CREATE DATABASE " + tenant.database() + strategy));
    // The first session of a database writes its caches, which the first pooler would pay for.
    Tenant.all().forEach(tenant -> postgres.execute(tenant.database(), "TABLE item"));
  }

  private void measure(String name, List<String> command, String capSetting) throws Exception {
    String ini = CONFIG.formatted(ThrowawayPostgres.HOST, postgres.port(), CAP, capSetting);
    String userlist = "\"%s\" \"%s\"\n".formatted(Rig.LOGIN, Rig.PASSWORD);
    try (Pooler pooler = teardown.open(() -> Pooler.start(command, folder, ini, userlist))) {
      runs.put(name, TenantLoad.run(pooler.port(), options.warmupSeconds(), options.seconds));
    }
  }

  private void printHeader() {
    System.out.println("| Tenants |" + cells(name -> " " + name + " requests | p50 ms | p99 ms |"));
    System.out.println("| --- |" + cells(name -> " ---: | ---: | ---: |"));
  }

  private void printRow(List<Tenant> tenants) {
    String last = tenants.size() == 1 ? "" : " to " + tenants.get(tenants.size() - 1).database();
    System.out.println(
        "| "
            + tenants.get(0).database()
            + last
            + " |"
            + runs.values().stream()
                .map(run -> figures(run.micros(tenants)))
                .collect(Collectors.joining()));
  }

  private String cells(Function<String, String> ofPooler) {
    return runs.keySet().stream().map(ofPooler).collect(Collectors.joining());
  }

  private static String figures(List<Long> micros) {
    if (micros.isEmpty()) {
      return " 0 | | |";
    }
    Latencies latencies = new Latencies(micros.stream().mapToLong(Long::longValue));
    return String.format(
        Locale.ROOT,
        " %d | %.1f | %.1f |",
        micros.size(),
        latencies.percentileMillis(50),
        latencies.percentileMillis(99));
  }
}
