package dev.havuz.bench;

import java.util.List;
import java.util.Map;

/** The table of rows. */
final class Workloads {
  static final String NO_SETUP = "";

  static final String POINT_READ =
      """
      \\set aid random(1, 100000 * :scale)
      SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
      """;

  private static final String TPC_B =
      """
      \\set aid random(1, 100000 * :scale)
      \\set bid random(1, :scale)
      \\set tid random(1, 10 * :scale)
      \\set delta random(-5000, 5000)
      BEGIN;
      UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
      SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
      UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;
      UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = :bid;
      INSERT INTO pgbench_history (tid, bid, aid, delta, mtime)
        VALUES (:tid, :bid, :aid, :delta, CURRENT_TIMESTAMP);
      END;
      """;

  private static final String MEGABYTE_TABLE =
      """
      CREATE TABLE IF NOT EXISTS megabyte AS
        SELECT repeat('x', 1000) AS line FROM generate_series(1, 1000)
      """;

  private static final String ORM_VIEW =
      """
      CREATE OR REPLACE VIEW branch_names AS
        SELECT bid, 'branch ' || bid::text AS name FROM pgbench_branches
      """;

  private static final String ORM_READ =
      """
      \\set a random(1, 100000 * :scale)
      \\set b random(1, 100000 * :scale)
      /* controller='accounts',action='index' */ SELECT "a"."aid" AS "id", coalesce("a"."abalance", 0)::bigint,
        upper("n"."name") FROM "pgbench_accounts" "a" INNER JOIN "branch_names" "n" ON "n"."bid" = "a"."bid"
        WHERE "a"."aid" IN (:a, :b) ORDER BY "a"."aid" LIMIT 21;
      """;

  /** The policy shows nothing, rather than fail, where a pooler has lost the setting. */
  static final String TENANT_TABLE =
      """
      DROP TABLE IF EXISTS notes;
      CREATE TABLE notes AS SELECT id, id % 200 AS tenant, md5(id::text) AS body FROM generate_series(0, 199999) id;
      ALTER TABLE notes ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY own ON notes USING (tenant::text = current_setting('app.tenant', true));
      ANALYZE notes
      """;

  private static final String TENANT_TRANSACTION =
      """
      \\set tenant random(0, 199)
      \\set id :tenant + 200 * random(0, 999)
      BEGIN;
      %s;
      SELECT body FROM notes WHERE id = :id;
      COMMIT;
      """;

  /** Each client sets a tenant of its own, once. PgBouncer then reads under anybody's. */
  private static final String OWN_SETTINGS =
      """
      \\if :fresh
        \\set fresh 0
        SELECT set_config('app.tenant', :client_id::text, false);
      \\endif
      \\set id :client_id + 200 * random(0, 999)
      SELECT body FROM notes WHERE id = :id;
      """;

  /** The tenant changes with every request, and is not set in a transaction. */
  private static final String TENANT_OF_SESSION =
      TENANT_TRANSACTION.formatted("SET app.tenant = :tenant").replaceAll("(BEGIN|COMMIT);\n", "");

  /** Takes the percentage of writes. */
  private static final String MIXED =
      """
      \\set aid random(1, 100000 * :scale)
      \\if random(1, 100) <= %d
        UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
      \\else
        SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
      \\endif
      """;

  private static final String EVENT_TABLE =
      "CREATE TABLE IF NOT EXISTS events (id bigserial PRIMARY KEY, n int)";

  private static final String COPY_TABLE =
      MEGABYTE_TABLE + "; CREATE TABLE IF NOT EXISTS sink (line text)";

  /** pgbench cannot COPY, so each transaction is a psql that moves 50 MB. */
  private static final String COPY_OUT =
      "\\shell psql -Xq -o /dev/null -c 'COPY (SELECT line FROM megabyte, generate_series(1, 50)) TO STDOUT'";

  private static final String COPY_IN =
      "\\shell yes "
          + "x".repeat(99)
          + " | head -n 500000 | psql -Xq -c 'COPY sink FROM STDIN WHERE false'";

  static final List<Workload> ALL =
      List.of(
          row("read-simple-1", 1, NO_SETUP, POINT_READ, "-Msimple"),
          row("read-simple-100", 100, NO_SETUP, POINT_READ, "-Msimple"),
          row("read-simple-1000", 1000, NO_SETUP, POINT_READ, "-Msimple"),
          row("read-extended-1", 1, NO_SETUP, POINT_READ, "-Mextended"),
          row("read-extended-100", 100, NO_SETUP, POINT_READ, "-Mextended"),
          row("read-extended-1000", 1000, NO_SETUP, POINT_READ, "-Mextended"),
          row("read-prepared-1", 1, NO_SETUP, POINT_READ, "-Mprepared"),
          row("read-prepared-100", 100, NO_SETUP, POINT_READ, "-Mprepared"),
          row("read-prepared-1000", 1000, NO_SETUP, POINT_READ, "-Mprepared"),
          row("orm-read-100", 100, ORM_VIEW, ORM_READ, "-Mprepared"),
          row(
              "tenant-set-local-100",
              100,
              TENANT_TABLE,
              TENANT_TRANSACTION.formatted("SET LOCAL app.tenant = :tenant"),
              "-Msimple"),
          row(
              "tenant-set-config-100",
              100,
              TENANT_TABLE,
              TENANT_TRANSACTION.formatted("SELECT set_config('app.tenant', :tenant, true)"),
              "-Mextended"),
          row("own-settings-100", 100, TENANT_TABLE, OWN_SETTINGS, "-Mprepared", "-Dfresh=1"),
          row("tenant-set-100", 100, TENANT_TABLE, TENANT_OF_SESSION, "-Msimple"),
          row("copy-out-2", 2, COPY_TABLE, COPY_OUT),
          row("copy-in-2", 2, COPY_TABLE, COPY_IN),
          row("tls-read-100", 100, NO_SETUP, POINT_READ, "-Mprepared").secured(),
          row("tls-reconnect-10", 10, NO_SETUP, POINT_READ, "-Msimple", "--connect").secured(),
          row("result-1mb-10", 10, MEGABYTE_TABLE, "SELECT line FROM megabyte;", "-Msimple"),
          row("reconnect-10", 10, NO_SETUP, POINT_READ, "-Msimple", "--connect"),
          row(
              "insert-100",
              100,
              EVENT_TABLE,
              "INSERT INTO events (n) VALUES (:client_id);",
              "-Mprepared"),
          row("writes-1-percent-100", 100, NO_SETUP, MIXED.formatted(1), "-Mprepared"),
          row("writes-10-percent-100", 100, NO_SETUP, MIXED.formatted(10), "-Mprepared"),
          // Last, as it leaves dead rows. Not prepared: pgbench prepares synchronously, and would
          // hang while its other clients hold every backend in a transaction.
          row("tpcb-100", 100, NO_SETUP, TPC_B, "-Mextended"));

  private Workloads() {}

  static Workload row(String name, int clients, String setupSql, String script, String... options) {
    return new Workload(name, clients, setupSql, script, List.of(options), Map.of(), false);
  }
}
