package dev.havuz.pgwire;

import java.util.Optional;

/** What the {@code replication} parameter of a startup packet asks for. */
public enum Replication {
  NONE("none", "false"),
  LOGICAL("logical", "database"),
  PHYSICAL("physical", "true");

  public static final String PARAMETER = "replication";

  private final String word;
  private final String value;

  Replication(String word, String value) {
    this.word = word;
    this.value = value;
  }

  /** Reads the parameter as PostgreSQL does. Empty if it is invalid. */
  public static Optional<Replication> of(String value) {
    if (value.equals(LOGICAL.value)) {
      return Optional.of(LOGICAL);
    }
    return switch (Wire.lowerAscii(value)) {
      case "", "0", "f", "false", "n", "no", "off" -> Optional.of(NONE);
      case "1", "t", "true", "y", "yes", "on" -> Optional.of(PHYSICAL);
      default -> Optional.empty();
    };
  }

  /** The value of the parameter that asks for it. */
  public String value() {
    return value;
  }

  /** The console's word for it. */
  @Override
  public String toString() {
    return word;
  }
}
