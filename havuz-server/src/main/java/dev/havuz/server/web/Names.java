package dev.havuz.server.web;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Decides which of many things get a label of their own. The first to come do, and the decision
 * stands for as long as the thing exists, so that no series jumps.
 */
final class Names<K> {
  private final int limit;
  private final Set<K> named = new HashSet<>();
  private Set<K> known = Set.of();

  Names(int limit) {
    this.limit = limit;
  }

  /** Takes all that exist now, the most deserving first. */
  void update(List<K> present) {
    Set<K> now = Set.copyOf(present);
    named.retainAll(now);
    for (K key : present) {
      if (!known.contains(key) && named.size() < limit) {
        named.add(key);
      }
    }
    known = now;
  }

  boolean has(K key) {
    return named.contains(key);
  }
}
