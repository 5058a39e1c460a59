package dev.havuz.server.backend;

import dev.havuz.server.catalog.Effect;
import dev.havuz.server.catalog.Effects;
import dev.havuz.server.catalog.Footprint;

/** How much a client may have left on a backend. Each level includes those before it. */
public enum Residue {
  NONE,
  /** Settings and the role. Any statement may leave these, whatever it looks like. */
  SETTINGS,
  /** Values for {@code lastval}. */
  WRITES,
  /** What a view or a function may leave although its source shows no sign of it. */
  CODE,
  /** Locks, cursors, temporary tables, channels and the random seed. */
  OBJECTS,
  /** Plans into which a function, wrongly declared IMMUTABLE, may have folded a setting. */
  PLANS,
  /** Prepared statements that Havuz has no account of. */
  STATEMENTS;

  private static final Effects LEAVING_OBJECTS =
      Effects.of(
          Effect.RUNS_UNKNOWN_CODE,
          Effect.CHANGES_SCHEMA,
          Effect.LOCKS,
          Effect.HOLDS_CURSOR,
          Effect.LISTENS,
          Effect.PREPARES,
          Effect.SEEDS);

  /** The most that SQL with this footprint may leave, if all its names are resolved. */
  public static Residue of(Footprint footprint) {
    if (footprint.has(Effect.FOLDS_SETTING)) {
      return PLANS;
    }
    if (footprint.hasAny(LEAVING_OBJECTS)) {
      return OBJECTS;
    }
    if (footprint.has(Effect.RUNS_USER_CODE)) {
      return CODE;
    }
    return footprint.has(Effect.WRITES) || footprint.has(Effect.ADVANCES_SEQUENCE)
        ? WRITES
        : SETTINGS;
  }

  public boolean includes(Residue other) {
    return compareTo(other) >= 0;
  }

  public Residue and(Residue other) {
    return includes(other) ? this : other;
  }
}
