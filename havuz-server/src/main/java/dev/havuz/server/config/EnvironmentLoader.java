package dev.havuz.server.config;

import java.util.Locale;
import java.util.Map;

/** Makes a configuration from {@code DATABASE_URL}, and settings that are named in upper case. */
final class EnvironmentLoader {
  private static final String URL = "DATABASE_URL";

  private EnvironmentLoader() {}

  static Draft load(Map<String, String> environment) throws ConfigException {
    String url = environment.getOrDefault(URL, "");
    if (url.isEmpty()) {
      throw new ConfigException(URL + " is not set; set it to " + UrlLoader.FORM);
    }
    Draft draft = UrlLoader.load(url, Values.NONE.get(Settings.LISTEN_PORT));
    for (Setting<?> setting : Settings.all()) {
      String name = setting.name().toUpperCase(Locale.ROOT);
      String value = environment.get(name);
      // Every shell sets USER, and means something else by it.
      if (value == null || setting.equals(Settings.USER)) {
        continue;
      }
      if (setting.equals(Settings.CONFFILE) || setting.equals(Settings.AUTH_FILE)) {
        throw new ConfigException(
            name + ": a URL has one user; for more, use a configuration file");
      }
      try {
        draft.global = draft.global.with(setting, value, "the environment");
      } catch (InvalidValue e) {
        throw new ConfigException(e.in(name).problem());
      }
    }
    return draft;
  }
}
