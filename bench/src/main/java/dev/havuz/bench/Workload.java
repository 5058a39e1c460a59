package dev.havuz.bench;

import java.util.List;

/**
 * One row of the benchmark.
 *
 * @param setupSql run directly before the row; rows may share it, so it must bear repeating
 * @param script a pgbench script, which may use pgbench's own tables and {@code :scale}
 * @param options further options for pgbench
 */
record Workload(String name, int clients, String setupSql, String script, List<String> options) {}
