package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A configuration while it is being read. */
final class Draft {
  /** The file or URL as a whole, for a fault that is on no line. */
  final String origin;

  Values global = Values.NONE;

  /** What was in force before a reload. */
  Values running = Values.NONE;

  final Map<String, DatabaseEntry> databases = new TreeMap<>();
  final Map<String, Values> users = new HashMap<>();
  final Map<Integer, Peer> peers = new TreeMap<>();
  final Map<String, Secret> secrets = new HashMap<>();
  final List<String> warnings = new ArrayList<>();

  Draft(String origin) {
    this.origin = origin;
  }

  /** A copy of what was read, without what was said about it. */
  Draft copy() {
    Draft copy = new Draft(origin);
    copy.global = global;
    copy.running = global;
    copy.databases.putAll(databases);
    copy.users.putAll(users);
    copy.peers.putAll(peers);
    copy.secrets.putAll(secrets);
    return copy;
  }

  /** Puts back the running value of each changed setting that needs a restart. */
  void keepRestartOnly(Values running) {
    this.running = running;
    for (Setting<?> setting : Settings.all()) {
      if (setting.needsRestart() && !global.get(setting).equals(running.get(setting))) {
        warn(setting, "a change needs a restart, so it stays '" + running.shown(setting) + "'");
        global = global.withValueOf(running, setting);
      }
    }
  }

  void warn(Setting<?> setting, String problem) {
    warnings.add(global.describe(setting, problem, origin));
  }

  ConfigException error(Setting<?> setting, String problem) {
    return new ConfigException(global.describe(setting, problem, origin));
  }
}
