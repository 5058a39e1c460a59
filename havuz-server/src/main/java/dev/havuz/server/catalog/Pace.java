package dev.havuz.server.catalog;

/** How a statement's recent runs went. Threads race on it, which at worst delays a decision. */
public final class Pace {
  private static final int PENALTY = 4;
  private static final int MAX_DEBT = 16;
  private static final int SMOOTHING = 8;

  /** How many good runs it takes to be trusted. */
  private int debt = 1;

  private int costNanos;
  private boolean accepted;

  /** Whether its last run alone had no error, however long that took. */
  public boolean isAccepted() {
    return accepted;
  }

  public void ran(boolean failed) {
    accepted = !failed;
  }

  /** Whether it has run without error, and lately been quick and small. */
  public boolean isProven() {
    return debt <= 0;
  }

  /** Roughly how long a run takes. */
  public int costNanos() {
    return costNanos;
  }

  public void good(long nanos) {
    int cost = (int) Math.min(nanos, Integer.MAX_VALUE / 2);
    costNanos = costNanos == 0 ? cost : costNanos + (cost - costNanos) / SMOOTHING;
    if (debt > 0) {
      debt--;
    }
  }

  public void bad() {
    debt = Math.min(MAX_DEBT, Math.max(0, debt) + PENALTY);
  }
}
