package dev.havuz.pool;

import java.time.Duration;

/**
 * The sizes and times of one pool. A zero size or time-out means no limit.
 *
 * @param reserve further connections for waiters that have waited {@code reserveAfter}; a zero
 *     {@code reserveAfter} turns them off
 * @param lifetime shortened by up to a tenth for each connection, so that they do not all end
 *     together; zero closes each after its first use
 * @param maxRetryDelay the longest pause after failing to open a connection
 * @param cleanAfter how long a dirty connection may idle before it is cleaned
 */
public record PoolLimits(
    int size,
    int minimum,
    int reserve,
    Duration reserveAfter,
    Duration waitTimeout,
    Duration idleTimeout,
    Duration lifetime,
    Duration maxRetryDelay,
    Duration cleanAfter) {

  int sizeOrUnlimited() {
    return size == 0 ? Integer.MAX_VALUE / 2 : size;
  }

  int effectiveMinimum() {
    return Math.min(minimum, sizeOrUnlimited());
  }

  static boolean hasRunOut(Duration timeout, long elapsedNanos) {
    return !timeout.isZero() && elapsedNanos >= timeout.toNanos();
  }
}
