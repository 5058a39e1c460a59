package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An entry of {@code [databases]} as it is written, before any defaults from elsewhere. */
record DatabaseEntry(
    String origin,
    @Nullable String host,
    HostBalancing balancing,
    List<Integer> ports,
    @Nullable Routing routing,
    @Nullable String dbname,
    @Nullable String user,
    @Nullable Secret password,
    Map<String, String> startupParameters,
    @Nullable String connectQuery,
    Values overrides) {

  static final int DEFAULT_PORT = 5432;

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
    String host = checkHost(keys.get(ConnectionKey.HOST));
    Routing routing = choice(keys, ConnectionKey.ROUTING, Routing.class);
    if (routing != null && keys.containsKey(ConnectionKey.LOAD_BALANCE_HOSTS)) {
      throw new InvalidValue("load_balance_hosts has no meaning with routing; remove one of them");
    }
    if (routing == Routing.REPLICA) {
      // So that a write fails also when the primary stands in for the replicas.
      startupParameters.put("default_transaction_read_only", "on");
    }
    return new DatabaseEntry(
        origin,
        host,
        Objects.requireNonNullElse(
            choice(keys, ConnectionKey.LOAD_BALANCE_HOSTS, HostBalancing.class),
            HostBalancing.ROUND_ROBIN),
        ports(keys.get(ConnectionKey.PORT), host),
        routing,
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
            ports,
            routing,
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

  private static List<Integer> ports(@Nullable String text, @Nullable String host)
      throws InvalidValue {
    List<Integer> ports = new ArrayList<>();
    for (String port :
        text == null ? new String[] {String.valueOf(DEFAULT_PORT)} : text.split(",", -1)) {
      ports.add(Host.parsePort(port.strip(), DEFAULT_PORT));
    }
    int hosts = host == null ? 1 : Text.items(host).size();
    if (ports.size() != 1 && ports.size() != hosts) {
      throw new InvalidValue("port: expected one port, or one for each of the " + hosts + " hosts");
    }
    return List.copyOf(ports);
  }

  private static <E extends Enum<E>> @Nullable E choice(
      Map<ConnectionKey, String> keys, ConnectionKey key, Class<E> type) throws InvalidValue {
    String text = keys.get(key);
    try {
      return text == null ? null : ValueTypes.choice(type).parse(text).value();
    } catch (InvalidValue e) {
      throw e.in(key.toString());
    }
  }

  private static @Nullable Secret secret(@Nullable String text) throws InvalidValue {
    return text == null ? null : AuthFile.secret(text);
  }
}
