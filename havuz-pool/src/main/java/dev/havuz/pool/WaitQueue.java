package dev.havuz.pool;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The waiters of a pool in order of arrival, kept as one list for each lane so that the first of a
 * lane is as quick to find as the first of all.
 */
final class WaitQueue<C> {
  /** No waiter is passed by more than this many later ones... */
  static final int MAX_OVERTAKES = 64;

  /** ...nor by one that came more than this much later. */
  static final long MAX_OVERTAKE_NANOS = 2_000_000;

  private final List<Lane<C>> lanes = new ArrayList<>();
  private long nextTicket;
  private int size;

  private static final class Lane<C> {
    @Nullable Waiter<C> first;
    @Nullable Waiter<C> last;
  }

  WaitQueue(int laneCount) {
    for (int i = 0; i < laneCount; i++) {
      lanes.add(new Lane<>());
    }
  }

  int size() {
    return size;
  }

  /** Gives a new waiter its place in the order. One that comes again keeps the place it had. */
  void register(Waiter<C> waiter, long now) {
    if (waiter.ticket < 0) {
      waiter.ticket = nextTicket++;
      waiter.since = now;
    }
  }

  void add(Waiter<C> waiter) {
    Lane<C> lane = lanes.get(waiter.lane);
    Waiter<C> before = lane.last;
    Waiter<C> after = null;
    while (before != null && before.ticket > waiter.ticket) {
      after = before;
      before = before.previous;
    }
    link(lane, before, waiter);
    link(lane, waiter, after);
    waiter.queued = true;
    size++;
  }

  void remove(Waiter<C> waiter) {
    link(lanes.get(waiter.lane), waiter.previous, waiter.next);
    waiter.previous = null;
    waiter.next = null;
    waiter.queued = false;
    size--;
  }

  @Nullable Waiter<C> first() {
    Waiter<C> first = null;
    for (int i = 0; i < lanes.size(); i++) {
      Waiter<C> head = lanes.get(i).first;
      if (head != null && (first == null || head.ticket < first.ticket)) {
        first = head;
      }
    }
    return first;
  }

  /** For how long the first waiter has been here. */
  long longestWait(long now) {
    Waiter<C> first = first();
    return first == null ? 0 : now - first.since;
  }

  /** The waiter that has {@code ahead} others before it, which must be few. */
  @Nullable Waiter<C> at(int ahead) {
    List<Waiter<C>> front = new ArrayList<>();
    for (Lane<C> lane : lanes) {
      Waiter<C> waiter = lane.first;
      for (int i = 0; i <= ahead && waiter != null; i++, waiter = waiter.next) {
        front.add(waiter);
      }
    }
    front.sort(Comparator.comparingLong(waiter -> waiter.ticket));
    return ahead < front.size() ? front.get(ahead) : null;
  }

  /** The first waiter of {@code lane} if it is close behind the first of all, else that one. */
  @Nullable Waiter<C> firstNear(int lane) {
    Waiter<C> first = first();
    Waiter<C> near = lanes.get(lane).first;
    boolean mayOvertake =
        first != null
            && near != null
            && near.ticket - first.ticket <= MAX_OVERTAKES
            && near.since - first.since <= MAX_OVERTAKE_NANOS;
    return mayOvertake ? near : first;
  }

  /** How many waiters, up to {@code limit}, have been here since {@code time} or longer. */
  int countSince(long time, int limit) {
    int count = 0;
    for (Lane<C> lane : lanes) {
      for (Waiter<C> w = lane.first;
          w != null && count < limit && w.since - time <= 0;
          w = w.next) {
        count++;
      }
    }
    return count;
  }

  List<Waiter<C>> toList() {
    List<Waiter<C>> all = new ArrayList<>(size);
    for (Lane<C> lane : lanes) {
      for (Waiter<C> waiter = lane.first; waiter != null; waiter = waiter.next) {
        all.add(waiter);
      }
    }
    return all;
  }

  private void link(Lane<C> lane, @Nullable Waiter<C> left, @Nullable Waiter<C> right) {
    if (left == null) {
      lane.first = right;
    } else {
      left.next = right;
    }
    if (right == null) {
      lane.last = left;
    } else {
      right.previous = left;
    }
  }
}
