package dev.havuz.server.backend;

/** How much a client may have left on a backend. Each level includes those before it. */
public enum Residue {
  NONE,
  /** Settings and the role. Any statement may leave these, whatever it looks like. */
  SETTINGS,
  /** Locks, temporary objects, cursors, channels, sequence values and the random seed. */
  OBJECTS,
  /** Plans into which a function, wrongly declared IMMUTABLE, may have folded a setting. */
  PLANS,
  /** Prepared statements that Havuz has no account of. */
  STATEMENTS;

  public boolean includes(Residue other) {
    return compareTo(other) >= 0;
  }

  public Residue and(Residue other) {
    return includes(other) ? this : other;
  }
}
