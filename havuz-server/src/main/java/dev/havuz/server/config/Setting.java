package dev.havuz.server.config;

import dev.havuz.server.config.ValueType.Value;
import java.util.ArrayList;
import java.util.List;

/** One entry of {@link Settings}, and the key to its value in a {@link Config}. Immutable. */
public final class Setting<T> {

  /** What an entry can say beyond name, type, default and description. */
  sealed interface Trait {}

  enum Flag implements Trait {
    /** A reload leaves the running value in force. */
    RESTART,
    /** An override of 0 counts as no override, as it does in PgBouncer. */
    ZERO_INHERITS,
    /** PgBouncer has it, and here it does nothing. */
    NO_MEANING
  }

  /** A key by which an entry of {@code [databases]} or {@code [users]} overrides the setting. */
  record OverrideKey(Section section, String key) implements Trait {}

  /** The reference's words for a default that depends on the machine. */
  record DefaultNote(String text) implements Trait {}

  private final int index;
  private final String name;
  private final ValueType<T> type;
  private final String defaultText;
  private final Value<T> defaultValue;
  private final String description;
  private final List<Trait> traits;

  Setting(
      int index,
      String name,
      ValueType<T> type,
      String defaultText,
      String description,
      List<Trait> traits) {
    this.index = index;
    this.name = name;
    this.type = type;
    this.defaultText = defaultText;
    this.description = description;
    this.traits = traits;
    try {
      this.defaultValue = type.parse(defaultText);
    } catch (InvalidValue e) {
      throw new IllegalArgumentException("bad default for " + name, e);
    }
  }

  public String name() {
    return name;
  }

  public boolean needsRestart() {
    return traits.contains(Flag.RESTART);
  }

  boolean hasMeaning() {
    return !traits.contains(Flag.NO_MEANING);
  }

  int index() {
    return index;
  }

  ValueType<T> type() {
    return type;
  }

  String defaultText() {
    return defaultText;
  }

  Value<T> defaultValue() {
    return defaultValue;
  }

  String description() {
    return description;
  }

  List<Trait> traits() {
    return traits;
  }

  /** The keys that set it in a section; none if it cannot be set there. */
  List<String> keys(Section section) {
    if (section == Section.PGBOUNCER) {
      return List.of(name);
    }
    List<String> keys = new ArrayList<>();
    for (Trait trait : traits) {
      if (trait instanceof OverrideKey override && override.section() == section) {
        keys.add(override.key());
      }
    }
    return keys;
  }

  @Override
  public String toString() {
    return name;
  }
}
