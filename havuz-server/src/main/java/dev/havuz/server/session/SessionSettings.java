package dev.havuz.server.session;

import dev.havuz.pgwire.Wire;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The settings by which a session differs from a fresh backend. Immutable, and compared by
 * identity: a backend whose occupant is this very object needs no fence.
 */
final class SessionSettings {
  static final String APPLICATION_NAME = "application_name";

  private static final Set<String> READ_ONLY =
      Set.of(
          "is_superuser",
          "server_version",
          "server_encoding",
          "integer_datetimes",
          "in_hot_standby");

  private final Map<String, String> values;
  private final String analysisKey;

  /** Takes wire strings by lower-case name, in the order in which to set them. */
  SessionSettings(Map<String, String> values) {
    this.values = values;
    Map<String, String> analysed = new TreeMap<>(values);
    analysed.remove(APPLICATION_NAME);
    StringBuilder key = new StringBuilder();
    analysed.forEach((name, value) -> key.append(name).append('\0').append(value).append('\0'));
    this.analysisKey = key.toString().intern();
  }

  Map<String, String> values() {
    return values;
  }

  /** Equal for sessions in which the server would analyse any statement alike. */
  String analysisKey() {
    return analysisKey;
  }

  SessionSettings without(String name) {
    Map<String, String> changed = new LinkedHashMap<>(values);
    changed.remove(name);
    return new SessionSettings(changed);
  }

  /** These settings, with a parameter that the server has reported as changed. */
  SessionSettings withReported(String name, String value) {
    if (READ_ONLY.contains(name)) {
      return this;
    }
    Map<String, String> changed = new LinkedHashMap<>(values);
    changed.put(Wire.lowerAscii(name), value);
    return new SessionSettings(changed);
  }
}
