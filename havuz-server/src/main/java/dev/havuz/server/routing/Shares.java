package dev.havuz.server.routing;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;

/** Divides places among processes. Each works out the same result from the same demands. */
final class Shares {
  private Shares() {}

  /**
   * Gives each at least one place, then the smaller demands in full and the larger ones equal
   * parts, and spreads what is left over all.
   *
   * @param demands by a number that identifies the process
   */
  static int of(int own, SortedMap<Integer, Integer> demands, int places) {
    List<Integer> modestFirst =
        demands.keySet().stream()
            .sorted(Comparator.comparingInt(id -> requireNonNull(demands.get(id))))
            .toList();
    int left = places;
    int share = 0;
    for (int i = 0; i < modestFirst.size(); i++) {
      int id = modestFirst.get(i);
      int given =
          Math.min(Math.max(1, requireNonNull(demands.get(id))), left / (modestFirst.size() - i));
      left -= given;
      share = id == own ? given : share;
    }
    return share
        + left / demands.size()
        + (demands.headMap(own).size() < left % demands.size() ? 1 : 0);
  }
}
