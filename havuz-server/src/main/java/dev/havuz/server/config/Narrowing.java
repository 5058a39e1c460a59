package dev.havuz.server.config;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;

/** Cuts a configuration down to one connection, keeping all that decides how it logs in. */
final class Narrowing {
  private static final String ORIGIN = "the command line";

  private Narrowing() {}

  static Draft of(Draft base, Config.Destination to, Duration timeout) throws ConfigException {
    Map<ConnectionKey, String> keys = new EnumMap<>(ConnectionKey.class);
    for (ConnectionKey key : ConnectionKey.values()) {
      String value = to.database().target().startupParameters().get(key.toString());
      if (value != null) {
        keys.put(key, value);
      }
    }
    keys.put(ConnectionKey.HOST, to.host().name());
    keys.put(ConnectionKey.PORT, String.valueOf(to.host().port()));
    keys.put(ConnectionKey.DBNAME, to.dbname());
    keys.put(ConnectionKey.USER, to.user());
    keys.put(ConnectionKey.APPLICATION_NAME, "havuz doctor");
    Draft draft = base.copy();
    draft.databases.clear();
    draft.users.clear();
    try {
      draft.databases.put(
          to.database().name(), DatabaseEntry.of(keys, to.secret(), Values.NONE, ORIGIN));
      draft.global =
          draft
              .global
              .with(Settings.FLEET, "", ORIGIN)
              .with(Settings.MIN_POOL_SIZE, "0", ORIGIN)
              .with(Settings.QUERY_WAIT_TIMEOUT, "0", ORIGIN)
              .with(Settings.SERVER_CONNECT_TIMEOUT, String.valueOf(timeout.toSeconds()), ORIGIN);
    } catch (InvalidValue e) {
      throw new ConfigException(e.in(ORIGIN).problem());
    }
    return draft;
  }
}
