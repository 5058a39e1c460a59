package dev.havuz.pool;

import dev.havuz.pool.Slot.State;
import org.jspecify.annotations.Nullable;

/** Decides when a pool opens a connection, and for whom. */
final class Growth<C> {
  private static final int MAX_OPENING = 8;
  private static final double LIFETIME_JITTER = 0.1;

  final Backoff backoff;
  private final Pool<C> pool;
  private final Broker<C> broker;
  private final Census<C> census;
  private final WaitQueue<C> waiters;
  private final Share<C> share;

  Growth(Pool<C> pool, Broker<C> broker) {
    this.pool = pool;
    this.broker = broker;
    this.census = pool.census;
    this.waiters = pool.waiters;
    this.share = pool.share;
    this.backoff = new Backoff(broker.random);
  }

  /** Opens connections for those who wait and for the minimum, as far as the limits allow. */
  void grow(long now) {
    while (shortfall(now) > share.inheriting()) {
      Cap<C> full = share.firstFull();
      if (full == null) {
        openForNext();
      } else if (!share.evictUnder(full, now)) {
        return;
      }
    }
    while (share.size() < minimum() && canOpen(now)) {
      openForNext();
    }
  }

  /** Whether there is room for another connection, without the reserve and without an eviction. */
  boolean canOpen(long now) {
    return room(now, 0) > 0 && share.firstFull() == null;
  }

  /** How many more connections the waiters need and the pool's own limits allow. */
  int shortfall(long now) {
    int unserved = waiters.size() - census.openingForAnyone() - census.count(State.CLEANING);
    if (unserved <= 0) {
      return 0;
    }
    PoolLimits limits = pool.limits;
    int reserve = 0;
    if (limits.reserve() > 0 && !limits.reserveAfter().isZero()) {
      int overdue = waiters.countSince(now - limits.reserveAfter().toNanos(), limits.reserve());
      int open = census.connections() - census.count(State.OPENING);
      reserve = Math.min(limits.reserve(), Math.max(0, open - limits.sizeOrUnlimited()) + overdue);
    }
    return Math.min(unserved, room(now, reserve));
  }

  int minimum() {
    PoolLimits limits = pool.limits;
    return limits.minimum() > 0 && pool.connector.wantsMinimum() ? limits.effectiveMinimum() : 0;
  }

  /** Fills the place of a connection that has closed, if a waiter had claimed it. */
  void reopen(Slot<C> closed) {
    boolean fits = census.connections() < pool.limits.sizeOrUnlimited() + pool.limits.reserve();
    if (closed.claimant != null && fits && !pool.paused && share.firstFull() == null) {
      open(closed.claimant);
    } else {
      pool.requeueClaimant(closed);
    }
  }

  void open(@Nullable Waiter<C> claimant) {
    Waiter<C> first = claimant == null ? waiters.first() : claimant;
    int lane = first == null ? census.connections() % broker.lanes : first.lane;
    double lifetimeShare = 1 - LIFETIME_JITTER * broker.random.nextDouble();
    Slot<C> slot = new Slot<>(pool, lane, lifetimeShare);
    slot.claimant = claimant;
    slot.dedicated = claimant != null && claimant.isDedicated();
    slot.reserve = claimant == null && census.connections() >= pool.limits.sizeOrUnlimited();
    census.add(slot);
    pool.connector.open(slot);
  }

  /** Opens a connection for the first waiter that has none coming, or for the minimum. */
  private void openForNext() {
    Waiter<C> next = waiters.at(census.openingForAnyone());
    if (next != null && next.isDedicated()) {
      waiters.remove(next);
      open(next);
    } else {
      open(null);
    }
  }

  private int room(long now, int reserve) {
    int attempts = pool.paused ? 0 : backoff.attemptsAllowed(now, MAX_OPENING);
    return Math.min(
        attempts - census.count(State.OPENING),
        pool.limits.sizeOrUnlimited() + reserve - census.connections());
  }
}
