package dev.havuz.pool;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The caps that one pool's connections count against, taken together. Used under the lock. */
final class Caps<C> {
  private final List<Cap<C>> all;

  Caps(List<Cap<C>> all) {
    this.all = List.copyOf(all);
  }

  List<Cap<C>> all() {
    return all;
  }

  void countConnections(int delta) {
    all.forEach(cap -> cap.connections += delta);
  }

  void countClosing(int delta) {
    all.forEach(cap -> cap.closing += delta);
  }

  @Nullable Cap<C> firstFull() {
    return all.stream().filter(Cap::isFull).findFirst().orElse(null);
  }

  /** Whether a lowered limit still has too many connections under it. */
  boolean isExceeded() {
    for (int i = 0; i < all.size(); i++) {
      if (all.get(i).isExceeded()) {
        return true;
      }
    }
    return false;
  }

  /** Whether there is a place that no waiter of any pool wants. */
  boolean hasSpareCapacity() {
    return all.stream()
        .allMatch(cap -> !cap.isFull() && cap.starving.stream().noneMatch(Pool::isStarving));
  }

  /** A place is of no use to a pool that some other cap would keep from filling it. */
  boolean couldUsePlaceUnder(Caps<C> donor) {
    return all.stream()
        .allMatch(cap -> !cap.isFull() || donor.all.contains(cap) || cap.longestIdle() != null);
  }
}
