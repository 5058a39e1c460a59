package dev.havuz.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.Wire;
import dev.havuz.server.auth.AuthPolicy;
import dev.havuz.server.auth.Secret;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A whole, checked configuration. Immutable, so any thread may read it; a reload makes another. */
public final class Config {

  /** A row of SHOW CONFIG. */
  public record Row(String key, String value, String defaultValue, boolean changeable) {}

  /** One login to one host of a database. */
  public record Destination(
      Database database, Host host, String dbname, String user, @Nullable Secret secret) {}

  private final Draft source;
  private final String origin;
  private final Values global;
  private final Map<String, Database> databases;
  private final @Nullable DatabaseEntry fallback;
  private final Map<String, Values> users;
  private final Set<Setting<?>> overriddenByUsers;
  private final List<Peer> peers;
  private final Map<String, Secret> secrets;
  private final AuthPolicy authPolicy;
  private final Access access;
  private final List<String> warnings;

  private Config(Draft draft) throws ConfigException {
    Review.check(draft);
    source = draft;
    origin = draft.origin;
    global = draft.global;
    fallback = draft.databases.get(Database.FALLBACK);
    databases =
        draft.databases.entrySet().stream()
            .filter(entry -> !entry.getKey().equals(Database.FALLBACK))
            .map(entry -> entry.getValue().resolve(entry.getKey(), false, draft.global))
            .collect(Collectors.toUnmodifiableMap(Database::name, database -> database));
    users = Map.copyOf(draft.users);
    overriddenByUsers =
        Settings.all().stream()
            .filter(setting -> !setting.keys(Section.USERS).isEmpty())
            .filter(setting -> draft.users.values().stream().anyMatch(user -> user.has(setting)))
            .collect(Collectors.toUnmodifiableSet());
    peers = List.copyOf(draft.peers.values());
    secrets = Map.copyOf(draft.secrets);
    authPolicy =
        new AuthPolicy(
            SaltKey.read(draft), global.get(Settings.SCRAM_ITERATIONS), secrets.values());
    access = Access.read(draft);
    warnings = List.copyOf(draft.warnings);
  }

  /** Reads a {@code pgbouncer.ini}, the files that it includes, and its {@code auth_file}. */
  public static Config load(Path file) throws ConfigException {
    return new Config(IniLoader.load(file));
  }

  /** Like {@link #fromUrl(String, int)}, on the default port. */
  public static Config fromUrl(String url) throws ConfigException {
    return fromUrl(url, Values.NONE.get(Settings.LISTEN_PORT));
  }

  /**
   * Pools the server of a {@code postgres://} URL in transaction mode, on 127.0.0.1 only. Clients
   * log in by SCRAM with the URL's user and password, and that user may use the console.
   */
  public static Config fromUrl(String url, int listenPort) throws ConfigException {
    return new Config(UrlLoader.load(url, listenPort));
  }

  /** Like {@link #fromUrl} with {@code DATABASE_URL}; {@code POOL_MODE} and the like then apply. */
  public static Config fromEnvironment(Map<String, String> environment) throws ConfigException {
    return new Config(EnvironmentLoader.load(environment));
  }

  /** Returns a copy with one database, which leads there and runs no {@code connect_query}. */
  public Config narrowedTo(Destination destination, Duration timeout) throws ConfigException {
    return new Config(Narrowing.of(source, destination, timeout));
  }

  /**
   * Reads the files again, which blocks. Settings that need a restart keep their running values;
   * the {@link #warnings} of the result name those that differ. A configuration from a URL returns
   * itself.
   */
  public Config reload() throws ConfigException {
    Optional<Path> file = get(Settings.CONFFILE);
    if (file.isEmpty()) {
      return this;
    }
    Draft draft = IniLoader.load(file.get());
    draft.keepRestartOnly(global);
    return new Config(draft);
  }

  /** Returns a copy with one setting changed, which may read the files that settings name. */
  public Config with(String name, String value) throws ConfigException {
    return new Config(IniLoader.amend(source, name, value));
  }

  /** The value in {@code [pgbouncer]}, or the default. */
  public <T> T get(Setting<T> setting) {
    return global.get(setting);
  }

  /**
   * The value for a pool: the user's, else the database's, else the global one.
   *
   * @param user the pool's, which is {@link Database#serverUser}
   */
  public <T> T get(Setting<T> setting, Database database, @Nullable String user) {
    T value = user == null ? null : userOverride(setting, user);
    if (value == null) {
      value = database.override(setting);
    }
    return value == null ? get(setting) : value;
  }

  /** The value in the user's entry of {@code [users]}, or null if it has none. */
  public <T> @Nullable T userOverride(Setting<T> setting, String user) {
    Values values = users.getOrDefault(user, Values.NONE);
    return values.has(setting) ? values.get(setting) : null;
  }

  /** Whether any entry of {@code [users]} has a value for the setting. */
  public boolean hasUserOverride(Setting<?> setting) {
    return overriddenByUsers.contains(setting);
  }

  /** The user's own value, else the global one. */
  public <T> T forUser(Setting<T> setting, String user) {
    T value = userOverride(setting, user);
    return value == null ? get(setting) : value;
  }

  /** The users in {@code auth_file} or {@code [users]}. */
  public Set<String> userNames() {
    Set<String> names = new HashSet<>(secrets.keySet());
    names.addAll(users.keySet());
    return names;
  }

  /** The entries of {@code [peers]}, by number. */
  public List<Peer> peers() {
    return peers;
  }

  /** The database of that name, else one made from {@code *}. Null for the console. */
  public @Nullable Database database(String name) {
    Database listed = databases.get(name);
    if (listed != null || fallback == null || name.equals(Database.CONSOLE)) {
      return listed;
    }
    // The server would cut a longer name short, and so reach a database that no rule has seen.
    return name.getBytes(UTF_8).length > Wire.NAME_LIMIT
        ? null
        : fallback.resolve(name, true, global);
  }

  /** The databases that have entries of their own, by name. */
  public List<Database> databases() {
    return databases.values().stream().sorted(Comparator.comparing(Database::name)).toList();
  }

  /** The entry {@code *}, as a database of that name. */
  public @Nullable Database fallback() {
    return database(Database.FALLBACK);
  }

  /** What {@code auth_file} holds for a user; null if it does not list the user. */
  public @Nullable Secret secret(String user) {
    return secrets.get(user);
  }

  /** The configured secret with which a user logs in to a database's server. */
  public @Nullable Secret serverSecret(Database database, String serverUser) {
    Secret password = database.target().password();
    return password != null && serverUser.equals(database.target().forcedUser())
        ? password
        : secret(serverUser);
  }

  /** Who logs in for Havuz's own work. Only for an entry with routing, or of a fleet. */
  public String monitorUser(Database database) {
    return requireNonNull(
        get(Settings.MONITOR_USER, database, null).orElse(database.target().forcedUser()));
  }

  public Access access() {
    return access;
  }

  public AuthPolicy authPolicy() {
    return authPolicy;
  }

  /** The rows of SHOW CONFIG, by name. */
  public List<Row> rows() {
    return Settings.all().stream()
        .map(s -> new Row(s.name(), global.shown(s), s.defaultText(), !s.needsRestart()))
        .sorted(Comparator.comparing(Row::key))
        .toList();
  }

  /** Lines to log about what is valid but probably not meant. Each says what to do. */
  public List<String> warnings() {
    return warnings;
  }

  /** A fault that shows only when a setting is used, with the place where it was set. */
  public ConfigException error(Setting<?> setting, String problem) {
    return new ConfigException(describe(setting, problem));
  }

  String describe(Setting<?> setting, String problem) {
    return global.describe(setting, problem, origin);
  }
}
