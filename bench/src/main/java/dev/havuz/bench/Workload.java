package dev.havuz.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One row of the benchmark.
 *
 * @param setupSql run directly before the row; rows may share it, so it must bear repeating
 * @param script a pgbench script, which may use pgbench's own tables and {@code :scale}
 * @param options further options for pgbench
 * @param environment libpq's variables, where they differ from the usual
 * @param secure whether clients use TLS and log in by SCRAM
 */
record Workload(
    String name,
    int clients,
    String setupSql,
    String script,
    List<String> options,
    Map<String, String> environment,
    boolean secure) {
  boolean hasTenants() {
    return script.contains("app.tenant");
  }

  Workload secured() {
    return new Workload(name, clients, setupSql, script, options, environment, true);
  }

  Workload with(String variable, String value) {
    Map<String, String> changed = new HashMap<>(environment);
    changed.put(variable, value);
    return new Workload(name, clients, setupSql, script, options, changed, secure);
  }

  Workload after(String sql) {
    return new Workload(name, clients, sql, script, options, environment, secure);
  }

  /** The same work, offered at a fixed rate. */
  Workload pacedAt(double perSecond) {
    List<String> paced = new ArrayList<>(options);
    paced.add("--rate=" + perSecond);
    return new Workload(name, clients, setupSql, script, paced, environment, secure);
  }
}
