package dev.havuz.pool;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/** Which pools a tick must visit. One that is at rest costs nothing until something is due. */
final class Agenda<C> {
  /** Keeps any two alarms close enough to be compared by their difference. */
  private static final long MAX_SLEEP_NANOS = Long.MAX_VALUE / 8;

  private final Set<Entry<C>> awake = new LinkedHashSet<>();
  private final NavigableSet<Entry<C>> asleep =
      new TreeSet<>((a, b) -> Long.signum(a.alarm == b.alarm ? a.id - b.id : a.alarm - b.alarm));

  /** One pool's line. */
  static final class Entry<C> {
    private final Pool<C> pool;
    private final long id;
    private long alarm;
    private boolean isAwake;
    private boolean removed;

    Entry(Pool<C> pool, long id) {
      this.pool = pool;
      this.id = id;
    }
  }

  void wake(Entry<C> entry) {
    if (!entry.isAwake && !entry.removed) {
      entry.isAwake = true;
      asleep.remove(entry);
      awake.add(entry);
    }
  }

  void sleep(Entry<C> entry, long now, long nanos) {
    if (entry.isAwake && nanos > 0) {
      entry.isAwake = false;
      entry.alarm = now + Math.min(nanos, MAX_SLEEP_NANOS);
      awake.remove(entry);
      asleep.add(entry);
    }
  }

  void remove(Entry<C> entry) {
    entry.removed = true;
    entry.isAwake = false;
    awake.remove(entry);
    asleep.remove(entry);
  }

  List<Pool<C>> due(long now) {
    while (!asleep.isEmpty() && now - asleep.first().alarm >= 0) {
      wake(asleep.first());
    }
    return awake.stream().map(entry -> entry.pool).toList();
  }
}
