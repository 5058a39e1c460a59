package dev.havuz.server.monitor;

import dev.havuz.pool.PoolStatus;
import dev.havuz.server.session.Loan;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * One look at one pool.
 *
 * @param waitNanos how long the first in the queue had waited
 * @param slow how many of the {@code lent} backends had been running one statement for long
 * @param sessionSettings the custom settings that SQL reads, and that clients hold for their
 *     session
 */
record Sample(
    int open,
    int lent,
    long waitNanos,
    int slow,
    int idleInTransaction,
    int pinned,
    Set<String> sessionSettings) {
  static final Duration SLOW = Duration.ofMillis(100);

  /** Longer than the network takes between two statements of a transaction. */
  static final Duration IDLE = Duration.ofMillis(20);

  /** Any busy pool has a queue that is shorter than this. */
  private static final Duration WAIT = Duration.ofMillis(5);

  static Sample of(PoolStatus status, List<Holder> holders, Set<String> sessionSettings) {
    return new Sample(
        status.idle() + status.lent() + status.cleaning(),
        status.lent(),
        status.longestWait().toNanos(),
        count(holders, Sample::isSlow),
        count(holders, Sample::isIdleInTransaction),
        count(holders, Sample::isPinned),
        sessionSettings);
  }

  static boolean isSlow(Holder holder) {
    return holder.isIn(Loan.State.ACTIVE, SLOW);
  }

  static boolean isIdleInTransaction(Holder holder) {
    return holder.isIn(Loan.State.IDLE_IN_TRANSACTION, IDLE);
  }

  static boolean isPinned(Holder holder) {
    return holder.pin() != null && holder.isIn(Loan.State.IDLE, Duration.ZERO);
  }

  /** Clients that wait while no backend is lent wait for the server, and not for each other. */
  boolean hasQueue() {
    return lent > 0 && waitNanos >= WAIT.toNanos();
  }

  private static int count(List<Holder> holders, Predicate<Holder> test) {
    return (int) holders.stream().filter(test).count();
  }
}
