package dev.havuz.server.e2e.harness;

import static dev.havuz.server.e2e.harness.Polling.await;

import dev.havuz.testkit.wire.WireClient;

/** Keeps a query running on PostgreSQL for exactly as long as a test wants, with no sleep. */
public final class Gate implements AutoCloseable {
  private final WireClient keeper = SharedPostgres.direct().connect();
  private final int key = keeper.pid();

  /** Starts shut. */
  public Gate() {
    keeper.query("SELECT pg_advisory_lock(" + key + ")").orThrow();
  }

  /** A query that waits for the gate to open, and then returns {@code passed}. */
  public String query() {
    return "SELECT 'passed' FROM pg_advisory_xact_lock_shared(" + key + ")";
  }

  public boolean hasWaiter() {
    String waiters =
        "SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND objid = ";
    return !SharedPostgres.execute(waiters + key).rows().isEmpty();
  }

  public void awaitWaiter() {
    await().until(this::hasWaiter);
  }

  public void open() {
    keeper.query("SELECT pg_advisory_unlock_all()").orThrow();
  }

  @Override
  public void close() {
    keeper.close();
  }
}
