package dev.havuz.server.session;

import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.Marks;
import dev.havuz.server.catalog.Effect;
import dev.havuz.server.catalog.Effects;
import dev.havuz.server.catalog.Footprint;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which {@link Marks} a client's next backend must not have: those that the client has not made,
 * and could notice.
 *
 * @param inCase those of them that only what the client sends later could notice
 */
record MarkFilter(Set<String> avoided, Set<String> inCase) {
  static final MarkFilter NONE = new MarkFilter(Set.of(), Set.of());

  /** After these, the client may well stay on the backend. */
  private static final Effects STAYING =
      Effects.of(
          Effect.BEGINS_TRANSACTION,
          Effect.LOCKS,
          Effect.CHANGES_SCHEMA,
          Effect.HOLDS_CURSOR,
          Effect.LISTENS,
          Effect.SEEDS,
          Effect.LOADS,
          Effect.SETS_COMPUTED_NAME);

  /**
   * Works out the filter.
   *
   * @param first what the client is about to run, if that is known
   * @param last whether nothing else is known to follow on the same backend
   */
  static MarkFilter of(
      SessionSettings settings, Marks marks, @Nullable Footprint first, boolean last) {
    if (marks.known().isEmpty()) {
      return NONE;
    }
    boolean openEnded = first == null || !last || first.hasAny(STAYING);
    Set<String> avoided = new HashSet<>();
    Set<String> inCase = new HashSet<>();
    for (String name : marks.known()) {
      if (settings.marks().contains(name)) {
        continue;
      }
      if (name.equals(Marks.TEMP_BUFFERS)) {
        if (settings.values().containsKey(name) || (first != null && sets(first, name))) {
          avoided.add(name);
        }

      } else if (first != null && reads(first, name, settings) && !sets(first, name)) {
        avoided.add(name);
      } else if (openEnded && !marks.isExpected(name) && (first == null || !sets(first, name))) {
        avoided.add(name);
        inCase.add(name);
      }
    }
    return avoided.isEmpty() ? NONE : new MarkFilter(avoided, inCase);
  }

  boolean accepts(Backend backend) {
    return avoided.isEmpty() || Collections.disjoint(avoided, backend.marks());
  }

  private static boolean reads(Footprint footprint, String name, SessionSettings settings) {
    return footprint.has(Effect.UNRESOLVED)
        || footprint.has(Effect.READS_COMPUTED_NAME)
        || footprint.has(Effect.RUNS_UNKNOWN_CODE)
        || (name.equals(Marks.ANY)
            ? !settings.marks().containsAll(footprint.read())
            : footprint.read().contains(name));
  }

  /** One that also reads the name may read it first. */
  private static boolean sets(Footprint footprint, String name) {
    return name.equals(Marks.ANY)
        ? footprint.has(Effect.MARKS_COMPUTED_NAME)
        : (footprint.set().contains(name) || footprint.setLocally().contains(name))
            && !footprint.read().contains(name);
  }
}
