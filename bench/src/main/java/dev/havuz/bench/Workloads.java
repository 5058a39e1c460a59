package dev.havuz.bench;

import java.util.List;
import java.util.regex.Pattern;

/** The table of rows. */
final class Workloads {
  private static final String NO_SETUP = "";

  private static final String POINT_READ =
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

  private static final List<Workload> ALL =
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
          row("result-1mb-10", 10, MEGABYTE_TABLE, "SELECT line FROM megabyte;", "-Msimple"),
          row("reconnect-10", 10, NO_SETUP, POINT_READ, "-Msimple", "--connect"),
          // Last, as it leaves dead rows. Not prepared: pgbench prepares synchronously, and would
          // hang while its other clients hold every backend in a transaction.
          row("tpcb-100", 100, NO_SETUP, TPC_B, "-Mextended"));

  private Workloads() {}

  /** The rows whose name holds a match of the pattern. */
  static List<Workload> matching(Pattern pattern) {
    return ALL.stream().filter(row -> pattern.matcher(row.name()).find()).toList();
  }

  private static Workload row(
      String name, int clients, String setupSql, String script, String... options) {
    return new Workload(name, clients, setupSql, script, List.of(options));
  }
}
