package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An entry of {@code [databases]} as it is written, before any defaults from elsewhere. */
record DatabaseEntry(
    String origin,
    @Nullable String host,
    HostBalancing balancing,
    int port,
    @Nullable String dbname,
    @Nullable String user,
    @Nullable Secret password,
    Map<String, String> startupParameters,
    @Nullable String connectQuery,
    Values overrides) {

  static final int DEFAULT_PORT = 5432;
  private static final ValueType<HostBalancing> BALANCING = ValueTypes.choice(HostBalancing.class);

  static DatabaseEntry parse(String text, String origin) throws InvalidValue {
    Map<ConnectionKey, String> keys = new EnumMap<>(ConnectionKey.class);
    Map<String, String> others = ConnectionString.parse(Section.DATABASES, text);
    for (ConnectionKey key : ConnectionKey.values()) {
      String value = others.remove(key.toString());
      if (value != null && !value.isEmpty()) {
        keys.put(key, value);
      }
    }
    Values overrides = Values.overrides(Section.DATABASES, others, origin);
    return of(keys, secret(keys.get(ConnectionKey.PASSWORD)), overrides, origin);
  }

  static DatabaseEntry of(
      Map<ConnectionKey, String> keys, @Nullable Secret password, Values overrides, String origin)
      throws InvalidValue {
    Map<String, String> startupParameters = new TreeMap<>();
    keys.forEach(
        (key, value) -> {
          if (key.isStartupParameter()) {
            startupParameters.put(key.toString(), value);
          }
        });
    return new DatabaseEntry(
        origin,
        checkHost(keys.get(ConnectionKey.HOST)),
        balancing(keys.get(ConnectionKey.LOAD_BALANCE_HOSTS)),
        Host.parsePort(keys.get(ConnectionKey.PORT), DEFAULT_PORT),
        keys.get(ConnectionKey.DBNAME),
        keys.get(ConnectionKey.USER),
        password,
        Map.copyOf(startupParameters),
        keys.get(ConnectionKey.CONNECT_QUERY),
        overrides);
  }

  /** The host, or else the directory of the default socket, if there is one. */
  Optional<String> hostOrSocket(Values global) {
    return Optional.ofNullable(host)
        .or(
            () ->
                global
                    .get(Settings.UNIX_SOCKET_DIR)
                    .map(dir -> Host.isAbstract(dir.toString()) ? dir : dir.toAbsolutePath())
                    .map(Path::toString));
  }

  Database resolve(String name, boolean fromFallback, Values global) {
    ServerTarget target =
        new ServerTarget(
            hostOrSocket(global).orElseThrow(),
            port,
            dbname == null ? name : dbname,
            user,
            user == null ? null : password,
            startupParameters,
            connectQuery,
            TlsSettings.read(global));
    return new Database(name, host, balancing, fromFallback, target, overrides);
  }

  private static @Nullable String checkHost(@Nullable String host) throws InvalidValue {
    if (host == null) {
      return null;
    }
    for (String name : host.split(",", -1)) {
      Host.checkName(name.strip());
    }
    return host;
  }

  private static HostBalancing balancing(@Nullable String text) throws InvalidValue {
    try {
      return text == null ? HostBalancing.ROUND_ROBIN : BALANCING.parse(text).value();
    } catch (InvalidValue e) {
      throw e.in(ConnectionKey.LOAD_BALANCE_HOSTS.toString());
    }
  }

  private static @Nullable Secret secret(@Nullable String text) throws InvalidValue {
    return text == null ? null : AuthFile.secret(text);
  }
}
