package dev.havuz.pool;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * A limit on the connections of several pools together. When it is reached, connections move from
 * pools that have more to pools that have fewer: one is closed there, and its heir opens one.
 * {@link Share} has the rules. Lending and releasing change nothing here.
 */
public final class Cap<C> {
  private static final int NONE = Integer.MAX_VALUE;

  private final Broker<C> broker;

  /** What counts against the limit. There are no more of these with many pools than with few. */
  final Set<Slot<C>> slots = new LinkedHashSet<>();

  /** The pools that have run into the limit, neediest first. Some may have been served since. */
  final NavigableSet<Share<C>> queue = new TreeSet<>(Comparator.<Share<C>>naturalOrder());

  private int limit = NONE;
  int closing;

  /** Empty places that are kept for pools which need one under another cap too. */
  int kept;

  Cap(Broker<C> broker) {
    this.broker = broker;
  }

  /** Sets the limit; 0 lifts it. Connections above a lowered limit close as they come back. */
  public void limit(int limit) {
    allow(limit == 0 ? NONE : limit);
  }

  /** Like {@link #limit}, where 0 allows nothing. */
  public void allow(int limit) {
    broker.locked(
        () -> {
          this.limit = limit;
          if (isExceeded()) {
            slots.forEach(slot -> slot.pool.wake());
          }
          offerFreePlaces(broker.nanoClock.getAsLong());
        });
  }

  /** Connections that count against this cap, those being opened or closed included. */
  public int connections() {
    broker.lock.lock();
    try {
      return slots.size();
    } finally {
      broker.lock.unlock();
    }
  }

  /** The connections that are doing anything but idle. */
  public int inUse() {
    broker.lock.lock();
    try {
      return (int) slots.stream().filter(slot -> slot.state != Slot.State.IDLE).count();
    } finally {
      broker.lock.unlock();
    }
  }

  /** Whether some pool has lately been kept from opening a connection by this cap. */
  public boolean hasStarving() {
    broker.lock.lock();
    try {
      return !queue.isEmpty();
    } finally {
      broker.lock.unlock();
    }
  }

  /** Whether a pool for which {@code own} places are kept would find none. */
  boolean isFull(int own) {
    return slots.size() + kept - own >= limit;
  }

  /** Whether a lowered limit still has too many connections under it. */
  boolean isExceeded() {
    return slots.size() - closing > limit;
  }

  void offerFreePlaces(long now) {
    while (!queue.isEmpty() && !isFull(0)) {
      queue.first().retry(now);
    }
  }
}
