package dev.havuz.server.client;

import java.util.HashMap;
import java.util.Map;

/** How many clients there are under each name. Thread-safe. */
final class Tally {
  private final Map<String, Integer> counts = new HashMap<>();

  /** Counts one more, unless that is beyond the limit. 0 is no limit. */
  synchronized boolean add(String name, int limit) {
    if (limit > 0 && of(name) >= limit) {
      return false;
    }
    counts.merge(name, 1, Integer::sum);
    return true;
  }

  synchronized void remove(String name) {
    counts.computeIfPresent(name, (known, count) -> count == 1 ? null : count - 1);
  }

  synchronized int of(String name) {
    return counts.getOrDefault(name, 0);
  }
}
