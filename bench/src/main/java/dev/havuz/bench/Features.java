package dev.havuz.bench;

import static dev.havuz.bench.Workloads.NO_SETUP;
import static dev.havuz.bench.Workloads.POINT_READ;
import static dev.havuz.bench.Workloads.TENANT_TABLE;
import static dev.havuz.bench.Workloads.row;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.IntStream;

/** The rows of {@code bench/run --features}. They run on the entries of {@link FeatureConfig}. */
final class Features {
  /** Takes a size in bytes. Each client fetches its value once. */
  private static final String LARGE_PARAMETER =
      """
      \\if :fresh
        \\set fresh 0
        SELECT repeat('x', %d) AS blob \\gset
      \\endif
      SELECT octet_length(:blob::text);
      """;

  private static final String LONG_LIST =
      "SELECT abalance FROM pgbench_accounts WHERE aid = 1 AND bid IN (%s);"
          .formatted(
              IntStream.range(0, 12_500).mapToObj(n -> "" + (100_000 + n)).collect(joining(", ")));

  private static final String LONG_LITERAL =
      "SELECT octet_length('%s');".formatted("x".repeat(100_000));

  /** Takes their number. Each has a column name of its own. */
  private static final String DISTINCT_TEXTS =
      """
      \\set n random(1, %d)
      \\set aid random(1, 100000 * :scale)
      SELECT abalance AS c:n FROM pgbench_accounts WHERE aid = :aid;
      """;

  private static final String TRIGGER =
      """
      CREATE TABLE IF NOT EXISTS stamped (id bigserial PRIMARY KEY, n int, at timestamptz);
      CREATE OR REPLACE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.at := now(); RETURN NEW; END';
      DROP TRIGGER IF EXISTS stamp ON stamped;
      CREATE TRIGGER stamp BEFORE INSERT ON stamped FOR EACH ROW EXECUTE FUNCTION stamp()
      """;

  private static final String FUNCTIONS =
      """
      CREATE OR REPLACE FUNCTION balance_of(id int) RETURNS int LANGUAGE plpgsql STABLE
        AS 'BEGIN RETURN (SELECT abalance FROM pgbench_accounts WHERE aid = id); END';
      CREATE OR REPLACE FUNCTION deposit(id int) RETURNS void LANGUAGE plpgsql
        AS 'BEGIN UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = id; END'
      """;

  private static final String CALL =
      """
      \\set aid random(1, 100000 * :scale)
      SELECT %s(:aid);
      """;

  private static final String TENANT_WRITE =
      """
      \\set tenant random(0, 199)
      \\set id :tenant + 200 * random(0, 999)
      BEGIN;
      SELECT set_config('app.tenant', :tenant, true);
      UPDATE notes SET body = 'new' WHERE id = :id;
      COMMIT;
      """;

  /** Takes the statement with which each client starts. */
  private static final String FIRST =
      """
      \\if :fresh
        \\set fresh 0
        %s;
      \\endif
      """;

  private static final String UPDATE =
      """
      \\set aid random(1, 100000 * :scale)
      UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
      """;

  private static final String LOCKED_READ =
      "SELECT pg_advisory_lock(:client_id);\n%sSELECT pg_advisory_unlock(:client_id);"
          .formatted(POINT_READ);

  private static final String TEMP_TABLE =
      """
      CREATE TEMP TABLE basket (n int);
      INSERT INTO basket VALUES (1);
      SELECT n FROM basket;
      DROP TABLE basket;
      """;

  /** It commits as it goes, since each new table takes a lock. */
  private static final String VAST_CATALOG =
      """
      DO $$ BEGIN
        FOR n IN 1..100000 LOOP
          CONTINUE WHEN to_regclass('t' || n) IS NOT NULL;
          EXECUTE format('CREATE TABLE t%s (id int)', n);
          IF n % 1000 = 0 THEN COMMIT; END IF;
        END LOOP;
      END $$
      """;

  /** Takes the number of tables in use. */
  private static final String ANY_TABLE =
      """
      \\set n random(1, %d)
      SELECT id FROM t:n;
      """;

  private static final List<Workload> ROWS =
      List.of(
          login("trust", Rig.LOGIN),
          login("plain", FeatureConfig.PLAIN_USER),
          login("md5", FeatureConfig.MD5_USER),
          login("scram", Rig.LOGIN),
          login("query", FeatureConfig.QUERIED_USER).after(FeatureConfig.LOGIN_TABLE),
          login("hba", Rig.LOGIN),
          login("cert", Rig.LOGIN)
              .with("PGSSLMODE", "require")
              .with("PGSSLCERT", Certificate.FILE)
              .with("PGSSLKEY", Certificate.KEY),
          on("session", row("session-read-10", 10, NO_SETUP, POINT_READ, "-Mprepared")),
          on("session", row("session-reconnect-10", 10, NO_SETUP, POINT_READ, "--connect")),
          on("statement", row("statement-read-100", 100, NO_SETUP, POINT_READ, "-Mprepared")),
          withStart("parameter-100kb-10", 10, LARGE_PARAMETER.formatted(100_000)),
          withStart("parameter-10mb-2", 2, LARGE_PARAMETER.formatted(10_000_000)),
          row("sql-list-100kb-10", 10, NO_SETUP, LONG_LIST),
          row("sql-literal-100kb-10", 10, NO_SETUP, LONG_LITERAL),
          row("texts-300-100", 100, NO_SETUP, DISTINCT_TEXTS.formatted(300)),
          row("texts-5000-100", 100, NO_SETUP, DISTINCT_TEXTS.formatted(5000)),
          row("prepared-150-10", 10, NO_SETUP, distinctStatements(150), "-Mprepared"),
          row("prepared-1000-10", 10, NO_SETUP, distinctStatements(1000), "-Mprepared"),
          row(
              "trigger-100",
              100,
              TRIGGER,
              "INSERT INTO stamped (n) VALUES (:client_id);",
              "-Mprepared"),
          row("function-read-100", 100, FUNCTIONS, CALL.formatted("balance_of"), "-Mprepared"),
          row("function-write-100", 100, FUNCTIONS, CALL.formatted("deposit"), "-Mprepared"),
          row("tenant-write-100", 100, TENANT_TABLE, TENANT_WRITE, "-Mextended"),
          on(
              "pinning",
              withStart(
                  "pinned-read-10",
                  10,
                  FIRST.formatted("SELECT pg_advisory_lock(:client_id)") + POINT_READ)),
          on(
              "pinning",
              withStart(
                  "pinned-write-10",
                  10,
                  FIRST.formatted("SELECT pg_advisory_lock(:client_id)") + UPDATE)),
          on("pinning", row("advisory-lock-10", 10, NO_SETUP, LOCKED_READ, "-Mprepared")),
          on("pinning", row("temp-table-10", 10, NO_SETUP, TEMP_TABLE)),
          ownSetting("time-zones-100", "TimeZone", "'Etc/GMT+' || :client_id::int % 12"),
          ownSetting("timeouts-100", "statement_timeout", "(60000 + :client_id::int)::text"),
          // Last, as the tables stay.
          row("tables-100-of-100000-100", 100, VAST_CATALOG, ANY_TABLE.formatted(100)),
          row("tables-all-100000-100", 100, VAST_CATALOG, ANY_TABLE.formatted(100_000)));

  /** The poolers offer TLS for the sake of one row, and libpq would take it in all. */
  static final List<Workload> ALL =
      ROWS.stream()
          .map(row -> row.with("PGSSLMODE", row.environment().getOrDefault("PGSSLMODE", "disable")))
          .toList();

  private Features() {}

  private static Workload login(String way, String user) {
    return on("by_" + way, row("login-" + way + "-10", 10, NO_SETUP, POINT_READ, "--connect"))
        .with("PGUSER", user);
  }

  private static Workload ownSetting(String name, String setting, String value) {
    String start = "SELECT set_config('%s', %s, false)".formatted(setting, value);
    return withStart(name, 100, FIRST.formatted(start) + POINT_READ);
  }

  /** For a script that does something once, while {@code :fresh} holds. */
  private static Workload withStart(String name, int clients, String script) {
    return row(name, clients, NO_SETUP, script, "-Mprepared", "-Dfresh=1");
  }

  private static Workload on(String entry, Workload row) {
    return row.with("PGDATABASE", entry);
  }

  /** One transaction runs them all. */
  private static String distinctStatements(int count) {
    return IntStream.range(0, count)
        .mapToObj(
            "SELECT abalance AS c%d FROM pgbench_accounts WHERE aid = :client_id;\n"::formatted)
        .collect(joining());
  }
}
