package dev.havuz.pool;

import dev.havuz.pool.Slot.State;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Interchangeable connections, and the queue for them. Every public method is an event; what the
 * pool decides goes to its {@link Connector} and to {@link Waiter}s. Safe for any thread.
 *
 * <p>A connection is idle only while nobody waits, so a newcomer that finds one passes nobody.
 */
public final class Pool<C> {
  private static final int MAX_OPENING = 8;
  private static final double LIFETIME_JITTER = 0.1;

  /** With more busy pools than places, a pool keeps its only connection for this long. */
  private static final long TURN_NANOS = 100_000_000;

  final Caps<C> caps;
  private final Broker<C> broker;
  private final Connector<C> connector;
  private final WaitQueue<C> waiters;
  private final IdleSlots<C> idle;
  private final Backoff backoff;
  private final int[] counts = new int[State.values().length];
  private PoolLimits limits;
  private int connections;
  private int inheriting;

  /** The slots of {@link Waiter#isDedicated} waiters, which serve no other. */
  private int dedicatedLent;

  /** The open connections that a waiter can hope for: not dedicated, nor from before a renewal. */
  private int reusable;

  private int dedicatedOpening;
  int generation;
  private boolean paused;

  Pool(Broker<C> broker, Connector<C> connector, PoolLimits limits, List<Cap<C>> caps) {
    this.broker = broker;
    this.connector = connector;
    this.limits = limits;
    this.caps = new Caps<>(caps);
    this.waiters = new WaitQueue<>(broker.lanes);
    this.idle = new IdleSlots<>(broker.lanes);
    this.backoff = new Backoff(broker.random);
  }

  /**
   * Returns an idle connection, or null if the waiter will hear later. A waiter whose connection
   * turned out to be dead may come again, and keeps its place in the order.
   */
  public @Nullable Slot<C> acquire(Waiter<C> waiter) {
    long now = now();
    broker.lock.lock();
    try {
      waiters.register(waiter, now);
      if (waiter.isDedicated()) {
        acquireDedicated(waiter, now);
        return null;
      }
      Slot<C> slot =
          count(State.IDLE) == 0
              ? null
              : waiter.takesLongestIdle() ? idle.longestIdleFor(waiter) : idle.bestFor(waiter);
      if (slot != null) {
        lend(slot);
        return slot;
      }
      Exception failure = reusable > 0 ? null : backoff.lastingFailure(now);
      if (failure != null) {
        waiter.refused(failure);
      } else {
        waiters.add(waiter);
        grow(now);
      }
      return null;
    } finally {
      broker.lock.unlock();
    }
  }

  /**
   * Has the waiter that holds {@code slot} granted the connection that takes its place. The holder
   * closes the present one, and cannot withdraw. If none can be opened, it is queued as before.
   */
  public void replace(Slot<C> slot, Waiter<C> waiter) {
    broker.locked(() -> slot.claimant = waiter);
  }

  /** Takes a waiter out of the queue, unless it has already been answered. */
  public void withdraw(Waiter<C> waiter) {
    broker.locked(
        () -> {
          if (waiter.queued) {
            waiters.remove(waiter);
          }
        });
  }

  /**
   * Takes back a connection that was lent or being cleaned.
   *
   * @param lane the lane that it is on now
   * @param dirty whether it should be cleaned if it stays idle
   */
  public void release(Slot<C> slot, int lane, boolean dirty) {
    long now = now();
    broker.lock.lock();
    try {
      if (slot.state == State.CLOSING || slot.state == State.GONE) {
        return;
      }
      if (slot.state == State.LENT) {
        slot.idleSince = now;
      } else if (slot.state != State.CLEANING) {
        throw new IllegalStateException("released a slot that is " + slot.state);
      }
      slot.lane = lane;
      slot.dirty = dirty;
      place(slot, now);
    } finally {
      broker.lock.unlock();
    }
  }

  /**
   * Says that the holder is only tidying a connection up, which is quicker than opening another. It
   * must be released or {@link #keep}ed soon.
   */
  public void expectBack(Slot<C> slot) {
    broker.locked(
        () -> {
          if (slot.state == State.LENT) {
            slot.idleSince = now();
            move(slot, State.CLEANING);
          }
        });
  }

  /** Takes back {@link #expectBack}. */
  public void keep(Slot<C> slot) {
    broker.locked(
        () -> {
          if (slot.state == State.CLEANING) {
            move(slot, State.LENT);
            grow(now());
          }
        });
  }

  /** Where a connection lives for one use, does not count its holder's, which ran no request. */
  public void spare(Slot<C> slot) {
    change(() -> slot.used &= slot.dedicated || !limits.lifetime().isZero());
  }

  /** Lets the holder of a connection finish with it, but nobody else have it. */
  public void closeWhenReleased(Slot<C> slot) {
    broker.locked(() -> slot.doomed = true);
  }

  /** Has a connection cleaned at once, if it is idle and dirty. */
  public void cleanNow(Slot<C> slot) {
    broker.locked(
        () -> {
          if (slot.state == State.IDLE && slot.dirty) {
            clean(slot);
          }
        });
  }

  /** Reports that {@link Connector#open} succeeded. */
  public void opened(Slot<C> slot, C connection) {
    broker.locked(
        () -> {
          long now = now();
          slot.connection = connection;
          slot.openedAt = now;
          slot.idleSince = now;
          if (!slot.dedicated) {
            backoff.reset();
          }
          Waiter<C> claimant = slot.claimant;
          if (claimant != null && retirement(slot, now) == null) {
            slot.claimant = null;
            lend(slot);
            claimant.granted(slot);
          } else {
            requeueClaimant(slot);
            place(slot, now);
          }
          grow(now);
        });
  }

  /**
   * Reports that {@link Connector#open} failed.
   *
   * @param outage whether this is likely to pass by itself, unlike a wrong password
   */
  public void openFailed(Slot<C> slot, Exception cause, boolean outage) {
    broker.locked(
        () -> {
          Waiter<C> alone = slot.dedicatedTo();
          if (alone != null) {
            slot.claimant = null;
            alone.refused(cause);
          }
          requeueClaimant(slot);
          if (alone == null && slot.generation == generation) {
            backoff.failed(cause, outage, now(), limits.maxRetryDelay());
            // An old connection's end can cure a full server, but not a rejected login.
            if (outage ? !hasWorkingConnection() : reusable == 0) {
              refuse(waiter -> !(outage && waiter.outwaitsOutage()), cause);
            }
          }
          vacate(slot);
        });
  }

  /** Reports that a connection is no longer usable and that its owner is closing it. */
  public void closing(Slot<C> slot) {
    broker.locked(
        () -> {
          // One that is still opening is reported as having failed to.
          if (slot.state != State.GONE && slot.state != State.OPENING) {
            move(slot, State.CLOSING);
          }
        });
  }

  /** Reports that a connection has closed, for whatever reason. */
  public void closed(Slot<C> slot) {
    broker.locked(() -> vacate(slot));
  }

  /** Replaces the limits. Connections beyond them close as they come back. */
  public void configure(PoolLimits limits) {
    change(() -> this.limits = limits);
  }

  /** Closes each present connection as soon as it is free. */
  public void renew() {
    change(
        () -> {
          generation++;
          reusable = 0;
        });
  }

  /** Forgets failures to connect, because their cause may be gone. */
  public void retryNow() {
    change(backoff::reset);
  }

  /** While paused, a pool lends nothing and closes each connection as soon as it is free. */
  public void pause(boolean paused) {
    change(() -> this.paused = paused);
  }

  /** Refuses everyone who is waiting. */
  public void refuseAll(Exception cause) {
    broker.locked(() -> refuse(waiter -> true, cause));
  }

  public PoolStatus status() {
    broker.lock.lock();
    try {
      return new PoolStatus(
          waiters.size(),
          Duration.ofNanos(waiters.size() == 0 ? 0 : now() - waitingSince()),
          count(State.OPENING),
          count(State.IDLE),
          count(State.LENT),
          count(State.CLEANING),
          count(State.CLOSING));
    } finally {
      broker.lock.unlock();
    }
  }

  void tick() {
    long now = now();
    for (Waiter<C> first = waiters.first();
        first != null && PoolLimits.hasRunOut(limits.waitTimeout(), now - first.since);
        first = waiters.first()) {
      waiters.remove(first);
      first.timedOut();
    }
    if (count(State.IDLE) > 0) {
      idle.toList().forEach(slot -> tend(slot, now));
    }
    grow(now);
  }

  boolean isEmpty() {
    return connections == 0 && inheriting == 0 && waiters.size() == 0;
  }

  boolean isStarving() {
    return shortfall(now()) > inheriting;
  }

  /** The connections that the pool has or is about to get. */
  int share() {
    return connections - count(State.CLOSING) + inheriting;
  }

  long waitingSince() {
    Waiter<C> first = waiters.first();
    return first == null ? now() : first.since;
  }

  @Nullable Slot<C> longestIdle() {
    return idle.longestIdle();
  }

  private void change(Runnable change) {
    broker.locked(
        () -> {
          change.run();
          tick();
        });
  }

  private void acquireDedicated(Waiter<C> waiter, long now) {
    Slot<C> spare = idle.longestIdle();
    if (spare != null && (room(now, 0) <= 0 || caps.firstFull() != null)) {
      giveWay(spare, waiter);
    } else if (spare != null) {
      open(waiter);
    } else {
      waiters.add(waiter);
      grow(now);
    }
  }

  /** Closes a free connection, so that a dedicated one can have its place. */
  private void giveWay(Slot<C> slot, Waiter<C> waiter) {
    slot.claimant = waiter;
    retire(slot, Retirement.EVICTED);
  }

  /** Decides what becomes of a connection that has just become free. */
  private void place(Slot<C> slot, long now) {
    Retirement retirement = retirement(slot, now);
    if (retirement != null) {
      retire(slot, retirement);
      return;
    }
    Pool<C> heir = heirOf(slot, now);
    if (heir != null) {
      evict(slot, heir);
      return;
    }
    // With a single connection no other lane has one coming, so the order must be strict.
    Waiter<C> next = connections > 1 ? waiters.firstNear(slot.lane) : waiters.first();
    if (next == null) {
      move(slot, State.IDLE);
    } else if (next.isDedicated()) {
      waiters.remove(next);
      giveWay(slot, next);
    } else {
      waiters.remove(next);
      lend(slot);
      next.granted(slot);
    }
  }

  private void tend(Slot<C> slot, long now) {
    Retirement retirement = retirement(slot, now);
    long idleNanos = now - slot.idleSince;
    if (retirement != null) {
      retire(slot, retirement);
    } else if (PoolLimits.hasRunOut(limits.idleTimeout(), idleNanos) && share() > minimum()) {
      retire(slot, Retirement.IDLE_TIMEOUT);
    } else if (slot.dirty && idleNanos >= limits.cleanAfter().toNanos()) {
      clean(slot);
    }
  }

  private @Nullable Retirement retirement(Slot<C> slot, long now) {
    if (paused) {
      return Retirement.PAUSED;
    }
    if (slot.isObsolete() || (slot.dedicated && slot.used)) {
      return Retirement.OBSOLETE;
    }
    long lifetime = limits.lifetime().toNanos();
    // A connection always serves the waiter that it was opened for, however short its life.
    boolean hadItsChance = slot.used || (slot.state == State.IDLE && lifetime > 0);
    if (hadItsChance && now - slot.openedAt >= (long) (lifetime * slot.lifetimeShare)) {
      return Retirement.LIFETIME_OVER;
    }
    boolean surplus =
        connections - count(State.CLOSING) > limits.sizeOrUnlimited() + limits.reserve()
            || caps.isExceeded();
    return surplus ? Retirement.SURPLUS : null;
  }

  /** The pool under a shared cap that has a better claim to this place than ours, if any. */
  private @Nullable Pool<C> heirOf(Slot<C> slot, long now) {
    for (int i = 0; i < caps.all().size(); i++) {
      Pool<C> rival = caps.all().get(i).neediest(this);
      if (rival == null || rival == this) {
        continue;
      }
      boolean ourTurnIsOver =
          rival.share() == 0
              && now - slot.openedAt >= TURN_NANOS
              && rival.waitingSince() - waitingSince() <= 0;
      if (waiters.size() == 0 || (slot.used && (share() > rival.share() + 1 || ourTurnIsOver))) {
        return rival;
      }
    }
    return null;
  }

  /** Opens connections for those who wait and for the minimum, as far as the limits allow. */
  private void grow(long now) {
    while (shortfall(now) > inheriting) {
      Cap<C> full = caps.firstFull();
      if (full == null) {
        open();
        continue;
      }
      full.starving.add(this);
      Slot<C> victim = full.longestIdle();
      if (victim == null || !caps.couldUsePlaceUnder(victim.pool.caps)) {
        return;
      }
      victim.pool.evict(victim, this);
    }
    while (share() < minimum() && room(now, 0) > 0 && caps.hasSpareCapacity()) {
      open();
    }
  }

  /** How many more connections the waiters need and the pool's own limits allow. */
  private int shortfall(long now) {
    int unserved =
        waiters.size() - (count(State.OPENING) - dedicatedOpening) - count(State.CLEANING);
    if (unserved <= 0) {
      return 0;
    }
    int reserve = 0;
    if (limits.reserve() > 0 && !limits.reserveAfter().isZero()) {
      int overdue = waiters.countSince(now - limits.reserveAfter().toNanos(), limits.reserve());
      int inUse = Math.max(0, connections - count(State.OPENING) - limits.sizeOrUnlimited());
      reserve = Math.min(limits.reserve(), inUse + overdue);
    }
    return Math.min(unserved, room(now, reserve));
  }

  private int room(long now, int reserve) {
    int attempts = paused ? 0 : backoff.attemptsAllowed(now, MAX_OPENING);
    return Math.min(
        attempts - count(State.OPENING), limits.sizeOrUnlimited() + reserve - connections);
  }

  private int minimum() {
    return limits.minimum() > 0 && connector.wantsMinimum() ? limits.effectiveMinimum() : 0;
  }

  private void requeueClaimant(Slot<C> slot) {
    if (slot.claimant != null) {
      waiters.add(slot.claimant);
      slot.claimant = null;
    }
  }

  /** Opens a connection for the first waiter that has none coming, or for the minimum. */
  private void open() {
    Waiter<C> next = waiters.at(count(State.OPENING) - dedicatedOpening);
    if (next != null && next.isDedicated()) {
      waiters.remove(next);
      open(next);
    } else {
      open(null);
    }
  }

  private void open(@Nullable Waiter<C> claimant) {
    Waiter<C> first = claimant == null ? waiters.first() : claimant;
    int lane = first == null ? connections % broker.lanes : first.lane;
    double lifetimeShare = 1 - LIFETIME_JITTER * broker.random.nextDouble();
    Slot<C> slot = new Slot<>(this, lane, generation, lifetimeShare);
    slot.claimant = claimant;
    slot.dedicated = claimant != null && claimant.isDedicated();
    slot.reserve = claimant == null && connections >= limits.sizeOrUnlimited();
    tally(slot, 1);
    connections++;
    caps.countConnections(1);
    connector.open(slot);
  }

  private void lend(Slot<C> slot) {
    move(slot, State.LENT);
    slot.used = true;
  }

  private void clean(Slot<C> slot) {
    move(slot, State.CLEANING);
    connector.clean(slot);
  }

  private void evict(Slot<C> slot, Pool<C> heir) {
    slot.heir = heir;
    heir.inheriting++;
    retire(slot, Retirement.EVICTED);
  }

  private void retire(Slot<C> slot, Retirement reason) {
    move(slot, State.CLOSING);
    connector.close(slot, reason);
  }

  /** Gives up a place, and offers it to whoever has the best claim. */
  private void vacate(Slot<C> slot) {
    if (slot.state == State.GONE) {
      return;
    }
    move(slot, State.GONE);
    connections--;
    caps.countConnections(-1);
    long now = now();
    if (slot.claimant != null) {
      open(slot.claimant);
    }
    if (slot.heir != null) {
      slot.heir.inheriting--;
      slot.heir.grow(now);
    }
    for (Cap<C> cap : caps.all()) {
      Pool<C> neediest = cap.neediest(this);
      if (neediest != null) {
        neediest.grow(now);
      }
    }
    grow(now);
  }

  private void refuse(Predicate<Waiter<C>> which, Exception cause) {
    for (Waiter<C> waiter : waiters.toList()) {
      if (which.test(waiter)) {
        waiters.remove(waiter);
        waiter.refused(cause);
      }
    }
  }

  /** The one place where a slot changes state. */
  private void move(Slot<C> slot, State to) {
    if (slot.state == State.IDLE) {
      idle.remove(slot);
    }
    tally(slot, -1);
    slot.state = to;
    tally(slot, 1);
    if (to == State.IDLE) {
      idle.add(slot);
    }
  }

  private void tally(Slot<C> slot, int delta) {
    State state = slot.state;
    if (slot.dedicated) {
      dedicatedOpening += state == State.OPENING ? delta : 0;
      dedicatedLent += state == State.LENT ? delta : 0;
    }
    boolean works = state == State.IDLE || state == State.LENT || state == State.CLEANING;
    if (works && !slot.dedicated && slot.generation == generation) {
      reusable += delta;
    }
    counts[state.ordinal()] += delta;
    if (state == State.CLOSING) {
      caps.countClosing(delta);
    }
  }

  private int count(State state) {
    return counts[state.ordinal()];
  }

  private boolean hasWorkingConnection() {
    return count(State.IDLE) + count(State.LENT) + count(State.CLEANING) > dedicatedLent;
  }

  private long now() {
    return broker.nanoClock.getAsLong();
  }
}
