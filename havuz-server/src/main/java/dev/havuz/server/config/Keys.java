package dev.havuz.server.config;

import java.util.ArrayList;
import java.util.List;

/** Which keys each section takes, and what to say about one that it does not. */
final class Keys {
  private Keys() {}

  /** Finds the setting that a lower-case key sets in a section. */
  static Setting<?> setting(Section section, String key) throws InvalidValue {
    for (Setting<?> setting : Settings.all()) {
      if (setting.keys(section).contains(key)) {
        return setting;
      }
    }

    throw new InvalidValue("unknown key " + key + " in " + section + suggestion(section, key));
  }

  static boolean isKnown(Section section, String key) {
    return supported(section).contains(key);
  }

  static List<String> supported(Section section) {
    List<String> keys = new ArrayList<>();
    if (section == Section.DATABASES) {
      for (ConnectionKey key : ConnectionKey.values()) {
        keys.add(key.toString());
      }
    }
    if (section == Section.PEERS) {
      Peer.KEYS.forEach(key -> keys.add(key.toString()));
    }
    Settings.all().forEach(setting -> keys.addAll(setting.keys(section)));
    return keys;
  }

  private static String suggestion(Section section, String key) {
    for (Setting<?> setting : Settings.all()) {
      for (Section other : Section.values()) {
        if (setting.keys(other).contains(key) && !setting.keys(section).isEmpty()) {
          return "; here it is called " + setting.keys(section).get(0);
        }
      }
    }
    for (Section other : Section.values()) {
      if (supported(other).contains(key)) {
        return "; it belongs in " + other;
      }
    }
    return section == Section.PGBOUNCER
        ? Suggestion.nearest(key, supported(section)).orElse("; docs/settings.md lists them all")
        : Suggestion.among(key, supported(section));
  }
}
