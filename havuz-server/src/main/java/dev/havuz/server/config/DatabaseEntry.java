package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An entry of {@code [databases]} as it is written, before any defaults from elsewhere. */
record DatabaseEntry(
    String origin,
    @Nullable String host,
    int port,
    @Nullable String dbname,
    @Nullable String user,
    @Nullable Secret password,
    Map<String, String> startupParameters,
    @Nullable String connectQuery,
    Values overrides) {

  static final int DEFAULT_PORT = 5432;
  private static final ValueType<Integer> PORT = ValueTypes.integer(1, 65535);
  private static final Pattern HOST = Pattern.compile("/.*|[\\p{L}\\d_.:%-]+");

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
        port(keys.get(ConnectionKey.PORT)),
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
        .or(() -> global.get(Settings.UNIX_SOCKET_DIR).map(dir -> dir.toAbsolutePath().toString()));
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
            TlsSettings.Side.SERVER.read(global));
    return new Database(name, host, fromFallback, target, overrides);
  }

  private static @Nullable String checkHost(@Nullable String host) throws InvalidValue {
    if (host == null) {
      return null;
    }
    Unsupported.checkSocketDirectory(host);
    if (host.contains(",") && !host.contains("=") && !host.endsWith(",")) {
      throw Unsupported.feature("a list of hosts", "name one host");
    }
    if (!HOST.matcher(host).matches() || host.chars().filter(c -> c == ':').count() == 1) {
      throw new InvalidValue(
          "host: expected one name, address or absolute socket directory, with the port in port=");
    }
    return host;
  }

  private static int port(@Nullable String text) throws InvalidValue {
    try {
      return text == null ? DEFAULT_PORT : PORT.parse(text).value();
    } catch (InvalidValue e) {
      throw e.in("port");
    }
  }

  private static @Nullable Secret secret(@Nullable String text) throws InvalidValue {
    return text == null ? null : AuthFile.secret(text);
  }
}
