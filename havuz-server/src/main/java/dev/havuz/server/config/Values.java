package dev.havuz.server.config;

import dev.havuz.server.config.ValueType.Value;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings that one place sets: {@code [pgbouncer]}, a database or a user. Immutable. */
final class Values {
  static final Values NONE = new Values(new Entry<?>[Settings.all().size()]);

  private record Entry<T>(Value<T> value, String origin) {}

  private final @Nullable Entry<?>[] entries;

  private Values(@Nullable Entry<?>[] entries) {
    this.entries = entries;
  }

  /**
   * Returns a copy with one more value.
   *
   * @param origin where the text comes from, for messages
   */
  <T> Values with(Setting<T> setting, String text, String origin) throws InvalidValue {
    return with(setting, setting.type().parse(text), origin);
  }

  <T> Values with(Setting<T> setting, Value<T> value, String origin) {
    return with(setting, new Entry<>(value, origin));
  }

  private Values with(Setting<?> setting, @Nullable Entry<?> entry) {
    @Nullable Entry<?>[] copy = entries.clone();
    copy[setting.index()] = entry;
    return new Values(copy);
  }

  /** Reads the overrides of a database or a user. */
  static Values overrides(Section section, Map<String, String> pairs, String origin)
      throws InvalidValue {
    Values values = NONE;
    for (Map.Entry<String, String> pair : pairs.entrySet()) {
      Setting<?> setting = Keys.setting(section, pair.getKey());
      try {
        values = values.withOverride(setting, pair.getValue(), origin);
      } catch (InvalidValue e) {
        throw e.in(pair.getKey());
      }
    }
    return values;
  }

  private <T> Values withOverride(Setting<T> setting, String text, String origin)
      throws InvalidValue {
    // PgBouncer's way to write that an entry has no value of its own.
    if (text.equals("-1")) {
      return with(setting, (Entry<?>) null);
    }
    Value<T> value = setting.type().parse(text);
    boolean inherits =
        setting.traits().contains(Setting.Flag.ZERO_INHERITS) && value.shown().equals("0");
    return with(setting, inherits ? null : new Entry<>(value, origin));
  }

  /** Returns a copy that has the other's value for a setting. */
  Values withValueOf(Values other, Setting<?> setting) {
    return with(setting, other.entries[setting.index()]);
  }

  boolean has(Setting<?> setting) {
    return entries[setting.index()] != null;
  }

  /** The value that is set, or else the default. */
  <T> T get(Setting<T> setting) {
    return value(setting).value();
  }

  String shown(Setting<?> setting) {
    return value(setting).shown();
  }

  /** Puts the setting's name before a problem, and the place where it was set, if it was. */
  String describe(Setting<?> setting, String problem, String defaultOrigin) {
    Entry<?> entry = entries[setting.index()];
    return (entry == null ? defaultOrigin : entry.origin()) + ": " + setting + ": " + problem;
  }

  @SuppressWarnings("unchecked") // An entry is stored only under a setting of its own type.
  private <T> Value<T> value(Setting<T> setting) {
    Entry<?> entry = entries[setting.index()];
    return entry == null ? setting.defaultValue() : (Value<T>) entry.value();
  }
}
