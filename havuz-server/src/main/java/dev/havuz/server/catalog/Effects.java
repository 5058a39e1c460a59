package dev.havuz.server.catalog;

/** A set of {@link Effect}s. Unlike an EnumSet, it can be tested for overlap in one step. */
public record Effects(long bits) {
  public static Effects of(Effect... effects) {
    long bits = 0;
    for (Effect effect : effects) {
      bits |= bit(effect);
    }
    return new Effects(bits);
  }

  static long bit(Effect effect) {
    return 1L << effect.ordinal();
  }
}
