package dev.havuz.pool;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The idle connections of a pool. The most recently used goes first, so that spare ones age. */
final class IdleSlots<C> {
  private static final int PREFERENCE_DEPTH = 16;

  /** For each lane, from the longest idle to the most recent. */
  private final List<List<Slot<C>>> lanes = new ArrayList<>();

  IdleSlots(int laneCount) {
    for (int i = 0; i < laneCount; i++) {
      lanes.add(new ArrayList<>());
    }
  }

  void add(Slot<C> slot) {
    List<Slot<C>> lane = lanes.get(slot.lane);
    int at = lane.size();
    while (at > 0 && lane.get(at - 1).idleSince - slot.idleSince > 0) {
      at--;
    }
    lane.add(at, slot);
  }

  void remove(Slot<C> slot) {
    List<Slot<C>> lane = lanes.get(slot.lane);
    lane.remove(lane.lastIndexOf(slot));
  }

  /** The best and most recent of the waiter's own lane, or of another if none there will do. */
  @Nullable Slot<C> bestFor(Waiter<C> waiter) {
    Slot<C> best = null;
    int bestRank = Integer.MIN_VALUE;
    for (int i = 0; i < lanes.size() && bestRank < 0; i++) {
      List<Slot<C>> lane = lanes.get((waiter.lane + i) % lanes.size());
      for (int at = lane.size() - 1; at >= Math.max(0, lane.size() - PREFERENCE_DEPTH); at--) {
        int rank = waiter.rank(lane.get(at).connection());
        if (rank > bestRank) {
          best = lane.get(at);
          bestRank = rank;
        }
      }
    }
    return best;
  }

  /** The longest idle of those that suit the waiter, or else the best. */
  @Nullable Slot<C> longestIdleFor(Waiter<C> waiter) {
    Slot<C> longest = longestIdle();
    return longest == null || waiter.rank(longest.connection()) >= 0 ? longest : bestFor(waiter);
  }

  @Nullable Slot<C> longestIdle() {
    Slot<C> longest = null;
    for (List<Slot<C>> lane : lanes) {
      if (!lane.isEmpty() && (longest == null || lane.get(0).idleSince - longest.idleSince < 0)) {
        longest = lane.get(0);
      }
    }
    return longest;
  }

  List<Slot<C>> toList() {
    return lanes.stream().flatMap(List::stream).toList();
  }
}
