package dev.havuz.server.doctor;

import dev.havuz.server.backend.Visit;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import java.time.Duration;

/**
 * Finds the transactions on a server that were left open. Their SQL is not shown: it holds data.
 */
final class IdleTransactions {
  private static final String IDLE =
      """
      SELECT pid, usename, datname, application_name, floor(extract(epoch FROM now() - state_change)),
        (SELECT count(*) FROM pg_stat_activity w
         WHERE w.wait_event_type = 'Lock' AND a.pid = ANY (pg_blocking_pids(w.pid)))
      FROM pg_stat_activity a
      WHERE state LIKE 'idle in transaction%' AND now() - state_change >= $1::int * interval '1 s'
      ORDER BY state_change""";

  private static final String HIDDEN =
      "SELECT FROM pg_stat_activity WHERE datname IS NOT NULL AND usename IS NOT NULL AND state IS NULL";

  private IdleTransactions() {}

  static void check(Site site, Duration threshold, Report report) throws Visit.Failure {
    for (Site.Row row : site.ask(IDLE, String.valueOf(threshold.toSeconds()))) {
      long blocked = row.number(5);
      report.add(
          Kind.IDLE_TRANSACTION,
          Severity.seriousIf(blocked > 0),
          "process " + row.text(0) + " on " + site.host(),
          "User "
              + row.text(1)
              + ", application \""
              + row.text(3)
              + "\", has been idle in a transaction in database "
              + row.text(2)
              + " for "
              + row.text(4)
              + " s"
              + (blocked > 0
                  ? ". Sessions waiting for its locks: " + blocked + "."
                  : ". It holds a connection, and any locks that it took."),
          "Have the application end it, and set idle_transaction_timeout. To end it now: SELECT pg_terminate_backend("
              + row.text(0)
              + ");");
    }
    if (!site.ask(HIDDEN).isEmpty()) {
      report.skip(
          "other users' transactions on "
              + site.host()
              + ", since "
              + site.user()
              + " is not in pg_read_all_stats");
    }
  }
}
