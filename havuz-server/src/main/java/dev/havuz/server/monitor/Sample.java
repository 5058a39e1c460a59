package dev.havuz.server.monitor;

import dev.havuz.pool.PoolStatus;
import dev.havuz.pool.Sizing;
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
    Set<String> sessionSettings)
    implements Sizing.Look {

  /** Longer than the network takes between two statements of a transaction. */
  static final Duration IDLE = Duration.ofMillis(20);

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
    return holder.isIn(Loan.State.ACTIVE, Sizing.SLOW);
  }

  static boolean isIdleInTransaction(Holder holder) {
    return holder.isIn(Loan.State.IDLE_IN_TRANSACTION, IDLE);
  }

  static boolean isPinned(Holder holder) {
    return holder.pin() != null && holder.isIn(Loan.State.IDLE, Duration.ZERO);
  }

  private static int count(List<Holder> holders, Predicate<Holder> test) {
    return (int) holders.stream().filter(test).count();
  }
}
