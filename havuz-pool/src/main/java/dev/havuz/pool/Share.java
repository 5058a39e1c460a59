package dev.havuz.pool;

import dev.havuz.pool.Slot.State;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pool's part of its {@link Cap}s, and the rules by which a place changes hands.
 *
 * <p>A pool that has at least two more than a starving one gives up the next connection that is
 * free, which leads to max-min fair shares. Any other move costs a connect and makes nothing
 * fairer, so it takes a connection that has been idle for a while, or a pool that has none.
 *
 * <p>A starving pool queues at the first of its caps that is full. If two are full and no
 * connection counts against both, it gathers a place under each in turn.
 */
final class Share<C> implements Comparable<Share<C>> {
  /** With more busy pools than places, a pool keeps its only connection for this long. */
  static final long TURN_NANOS = 100_000_000;

  /** A pause this short is one between two requests of a busy pool. */
  static final long PAUSE_NANOS = 20_000_000;

  /**
   * After this long idle, a pool's only connection goes to a pool that has none. So quiet pools
   * pass places among themselves, for one connect each, and not by way of a busy pool for two.
   */
  static final long LINGER_NANOS = 250_000_000;

  /** A pool is quiet after this long without a request, or without a connection. */
  static final long QUIET_NANOS = 1_000_000_000;

  /** A gathered place is kept empty for this long, and then left to others for as long. */
  static final long KEEP_NANOS = 1_000_000_000;

  private final Pool<C> pool;
  private final Broker<C> broker;
  private final List<Cap<C>> kept = new ArrayList<>();
  private List<Cap<C>> caps;
  private @Nullable Cap<C> queuedAt;

  /** The connections that the pool has or is about to get. */
  private int size;

  private int inheriting;

  /** Among equals, the pool that got a place least recently comes first. */
  private long turn;

  private long emptiedAt;
  private long keptUntil;
  private long restsUntil;

  /** Whether some pool had several connections when this one last looked for a place. */
  private boolean sawRicher;

  Share(Pool<C> pool, Broker<C> broker, List<Cap<C>> caps) {
    this.pool = pool;
    this.broker = broker;
    this.caps = List.copyOf(caps);
    this.turn = Long.MIN_VALUE + broker.nextTicket();
    this.restsUntil = broker.nanoClock.getAsLong();
    this.emptiedAt = restsUntil - QUIET_NANOS;
  }

  @Override
  public int compareTo(Share<C> other) {
    return size == other.size ? Long.compare(turn, other.turn) : Integer.compare(size, other.size);
  }

  List<Cap<C>> caps() {
    return caps;
  }

  int size() {
    return size;
  }

  /** The connections of other pools that are closing for this one. */
  int inheriting() {
    return inheriting;
  }

  /** The first cap that keeps the pool from opening a connection. */
  @Nullable Cap<C> firstFull() {
    for (int i = 0; i < caps.size(); i++) {
      if (lacks(caps.get(i))) {
        return caps.get(i);
      }
    }
    return null;
  }

  /** Gives up all claims. Present connections go on counting where they were opened. */
  void moveUnder(List<Cap<C>> others, long now) {
    dequeue();
    caps = List.copyOf(others);
    giveUpKept(now);
  }

  /** Counts a connection that is about to be opened. */
  void occupy(Slot<C> slot) {
    dequeue();
    turn = broker.nextTicket();
    size++;
    kept.forEach(cap -> cap.kept--);
    kept.clear();
    caps.forEach(cap -> cap.slots.add(slot));
  }

  /** Notes that a connection is on its way out. */
  void shrink() {
    resize(-1);
    emptiedAt = broker.nanoClock.getAsLong();
  }

  /** Has an idle connection of another pool closed for this one, or else queues for a place. */
  boolean evictUnder(Cap<C> full, long now) {
    if (queuedAt == full) {
      // It hears of every release, and looks again at each tick.
      return false;
    }
    dequeue();
    sawRicher = size == 0 && full.slots.stream().anyMatch(slot -> slot.pool.share.size > 1);
    Slot<C> victim = victimUnder(full, true, now);
    if (victim == null && (mayGather(now) || findsVictimUnderEach(now))) {
      victim = victimUnder(full, false, now);
    }
    if (victim == null) {
      queuedAt = full;
      full.queue.add(this);
    } else {
      evict(victim);
    }
    return victim != null;
  }

  /**
   * Closes a connection that has just become free, if another pool has a better claim to its place.
   */
  boolean yields(Slot<C> slot, long now) {
    Share<C> rival = neediest(slot, now);
    if (rival == null || rival == this) {
      return false;
    }
    boolean yields =
        pool.waiters.size() == 0
            ? rival.mayTakeIdle(slot, now)
            : slot.used && (size > rival.size + 1 || (rival.size == 0 && hadItsTurn(slot, now)));
    if (yields) {
      rival.evict(slot);
    }
    return yields;
  }

  /** Gives the place of a connection that has closed to whoever has the best claim. */
  void vacate(Slot<C> slot, long now) {
    Share<C> heir = slot.heir;
    if (heir != null) {
      heir.inheriting--;
      heir.resize(-1);
    } else if (slot.claimant == null) {
      Share<C> rival = neediest(slot, now);
      heir = rival != null && rival.size > size && isStarving(now) ? this : rival;
    }
    Cap<C> wanted = heir == null ? null : heir.firstFull();
    slot.caps.forEach(cap -> cap.slots.remove(slot));
    pool.growth.reopen(slot);
    if (heir != null) {
      heir.inherit(wanted, now);
    }
    slot.caps.forEach(cap -> cap.offerFreePlaces(now));
  }

  /** Looks for a place anew. */
  void retry(long now) {
    dequeue();
    pool.growth.grow(now);
  }

  void tick(long now) {
    if (!kept.isEmpty() && now - keptUntil >= 0) {
      restsUntil = now + KEEP_NANOS;
      giveUpKept(now);
    } else if (!kept.isEmpty() && pool.growth.shortfall(now) <= 0) {
      giveUpKept(now);
    }
    retry(now);
  }

  /** The starving pool with the best claim to this connection's place. */
  private static <C> @Nullable Share<C> neediest(Slot<C> slot, long now) {
    Share<C> neediest = null;
    for (int i = 0; i < slot.caps.size(); i++) {
      Cap<C> cap = slot.caps.get(i);
      Share<C> first = cap.queue.isEmpty() ? null : neediestUnder(cap, slot, now);
      if (first != null && (neediest == null || first.compareTo(neediest) < 0)) {
        neediest = first;
      }
    }
    return neediest;
  }

  private static <C> @Nullable Share<C> neediestUnder(Cap<C> cap, Slot<C> slot, long now) {
    for (Iterator<Share<C>> queue = cap.queue.iterator(); queue.hasNext(); ) {
      Share<C> share = queue.next();
      if (!share.isStarving(now)) {
        queue.remove();
        share.queuedAt = null;
      } else if (share.needsNoMoreThan(slot)
          || (share.mayGather(now) && share.firstFull() == cap)) {
        return share;
      }
    }
    return null;
  }

  private static boolean hadItsTurn(Slot<?> slot, long now) {
    return now - slot.openedAt >= TURN_NANOS;
  }

  /** The longest idle connection that this pool may take. */
  private @Nullable Slot<C> victimUnder(Cap<C> cap, boolean mustSuffice, long now) {
    Slot<C> victim = null;
    for (Slot<C> slot : cap.slots) {
      if (slot.state == State.IDLE
          && (victim == null || slot.idleSince - victim.idleSince < 0)
          && mayTakeIdle(slot, now)
          && (!mustSuffice || needsNoMoreThan(slot))) {
        victim = slot;
      }
    }
    return victim;
  }

  private boolean mayTakeIdle(Slot<C> slot, long now) {
    int theirs = slot.pool.share.size;
    long idleNanos = now - slot.idleSince;
    long graceNanos = theirs > 1 ? PAUSE_NANOS : size == 0 ? LINGER_NANOS : QUIET_NANOS;
    if (theirs > size + 1 || idleNanos >= graceNanos) {
      return true;
    }
    // That pool would only take a third one's in turn, while a richer one has yet to give way.
    if (size > 0 || (sawRicher && pool.waiters.longestWait(now) < PAUSE_NANOS)) {
      return false;
    }
    return now - emptiedAt >= QUIET_NANOS || idleNanos >= PAUSE_NANOS || hadItsTurn(slot, now);
  }

  private boolean findsVictimUnderEach(long now) {
    return now - restsUntil >= 0
        && caps.stream().allMatch(cap -> !lacks(cap) || victimUnder(cap, false, now) != null);
  }

  private boolean needsNoMoreThan(Slot<C> slot) {
    for (int i = 0; i < caps.size(); i++) {
      if (lacks(caps.get(i)) && !slot.caps.contains(caps.get(i))) {
        return false;
      }
    }
    return true;
  }

  /** A place that is kept empty is a waste, which only a pool with no connection may cause. */
  private boolean mayGather(long now) {
    return size == 0 && now - restsUntil >= 0;
  }

  private boolean lacks(Cap<C> cap) {
    return cap.isFull(kept.contains(cap) ? 1 : 0);
  }

  private boolean isStarving(long now) {
    return pool.growth.shortfall(now) > inheriting;
  }

  private void evict(Slot<C> slot) {
    slot.heir = this;
    inheriting++;
    resize(1);
    slot.pool.retire(slot, Retirement.EVICTED);
  }

  private void inherit(@Nullable Cap<C> wanted, long now) {
    boolean gathers = firstFull() != null && now - restsUntil >= 0 && isStarving(now);
    if (gathers && wanted != null && !lacks(wanted) && !kept.contains(wanted)) {
      keptUntil = kept.isEmpty() ? now + KEEP_NANOS : keptUntil;
      kept.add(wanted);
      wanted.kept++;
    }
    retry(now);
  }

  private void giveUpKept(long now) {
    List<Cap<C>> freed = List.copyOf(kept);
    kept.clear();
    freed.forEach(cap -> cap.kept--);
    freed.forEach(cap -> cap.offerFreePlaces(now));
  }

  private void resize(int delta) {
    Cap<C> at = queuedAt;
    dequeue();
    size += delta;
    if (at != null) {
      queuedAt = at;
      at.queue.add(this);
    }
  }

  private void dequeue() {
    if (queuedAt != null) {
      queuedAt.queue.remove(this);
      queuedAt = null;
    }
  }
}
