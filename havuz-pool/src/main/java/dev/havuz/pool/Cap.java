package dev.havuz.pool;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A limit on the connections of several pools together. When it is reached, connections move from
 * pools that have more to pools that have fewer: one is closed there, and its heir opens one.
 */
public final class Cap<C> {
  private final Broker<C> broker;
  final Set<Pool<C>> pools = new LinkedHashSet<>();

  /** Pools that would open a connection but for this cap. */
  final Set<Pool<C>> starving = new LinkedHashSet<>();

  private int limit;
  int connections;
  int closing;

  Cap(Broker<C> broker) {
    this.broker = broker;
  }

  /** Sets the limit; 0 lifts it. Connections above a lowered limit close as they come back. */
  public void limit(int limit) {
    broker.locked(() -> this.limit = limit);
  }

  /** Connections that count against this cap, those being opened or closed included. */
  public int connections() {
    broker.lock.lock();
    try {
      return connections;
    } finally {
      broker.lock.unlock();
    }
  }

  boolean isFull() {
    return limit > 0 && connections >= limit;
  }

  boolean isExceeded() {
    return limit > 0 && connections - closing > limit;
  }

  void forget(Pool<C> pool) {
    pools.remove(pool);
    starving.remove(pool);
  }

  /**
   * The starving pool with the best claim to a place that {@code donor} gives up: the smallest, and
   * then the one that has waited longest.
   */
  @Nullable Pool<C> neediest(Pool<C> donor) {
    if (starving.isEmpty()) {
      return null;
    }
    starving.removeIf(pool -> !pool.isStarving());
    return starving.stream()
        .filter(pool -> pool.caps.couldUsePlaceUnder(donor.caps))
        .min(Comparator.<Pool<C>>comparingInt(Pool::share).thenComparingLong(Pool::waitingSince))
        .orElse(null);
  }

  /** The connection under this cap that has been idle for longest. */
  @Nullable Slot<C> longestIdle() {
    Slot<C> longest = null;
    for (Pool<C> pool : pools) {
      Slot<C> slot = pool.longestIdle();
      if (slot != null && (longest == null || slot.idleSince - longest.idleSince < 0)) {
        longest = slot;
      }
    }
    return longest;
  }
}
