package dev.havuz.server.monitor;

import java.util.Locale;

/** What is wrong with a pool, how that is known, and what to do. */
public record Advice(String database, String user, Kind kind, String evidence) {
  /** In the order in which they are listed. */
  public enum Kind {
    LOCK_WAITS(
        "Find the blocking pids in pg_stat_activity, shorten their transactions, and set lock_timeout. A larger pool would only lengthen the line at the lock."),
    IDLE_TRANSACTIONS(
        "Commit before the application does other work, and set idle_transaction_timeout."),
    PINNED_BACKENDS(
        "Release session state sooner, or use its transaction form: pg_advisory_xact_lock, ON COMMIT DROP, SET LOCAL."),
    SLOW_QUERIES(
        "Tune the first statements of SHOW QUERIES, or give them a pool of their own. A larger pool makes a busy server slower."),
    POOL_TOO_SMALL(
        "If the server has CPU and I/O to spare, raise pool_size a little at a time, and any max_db_connections or max_user_connections below it. If not, the queue is protecting it."),
    POOL_TOO_LARGE(
        "Lower pool_size, and min_pool_size if it is set. Each idle backend takes memory and one of max_connections."),
    SESSION_TENANT(
        "Use SET LOCAL or set_config(name, value, true) in each transaction. Havuz keeps a session's setting from other clients, but the application's own pool hands it to the next request.");

    private final String fix;

    Kind(String fix) {
      this.fix = fix;
    }

    public String fix() {
      return fix;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
