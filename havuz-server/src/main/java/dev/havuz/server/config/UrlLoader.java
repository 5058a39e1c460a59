package dev.havuz.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.havuz.server.auth.Secret;
import dev.havuz.server.config.ValueType.Value;
import java.net.URLDecoder;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes a whole configuration from a libpq URL. An unescaped password can spill into any later
 * part, so faults repeat nothing from the URL.
 */
final class UrlLoader {
  private static final String ORIGIN = "the URL";
  static final String FORM = "postgres://user:password@host:port/database";

  /** {@code java.net.URI} refuses hosts that libpq takes, and its faults quote the password. */
  private static final Pattern URL =
      Pattern.compile(
          "(?i)postgres(?:ql)?://(?:(?<user>[^:@/?]*)(?::(?<password>[^@/]*))?@)?"
              + "(?:\\[(?<ipv6>[^\\]@]*)]|(?<host>[^:@/?]*))(?::(?<port>[^@/?]*))?"
              + "(?:/(?<dbname>[^?@]*))?(?:\\?(?<query>.*))?");

  private static final Map<String, Setting<?>> SETTING_PARAMETERS =
      Map.of(
          "sslmode", Settings.SERVER_TLS_SSLMODE,
          "sslrootcert", Settings.SERVER_TLS_CA_FILE,
          "sslcert", Settings.SERVER_TLS_CERT_FILE,
          "sslkey", Settings.SERVER_TLS_KEY_FILE,
          "channel_binding", Settings.SERVER_CHANNEL_BINDING,
          "connect_timeout", Settings.SERVER_CONNECT_TIMEOUT);

  private static final List<ConnectionKey> CONNECTION_PARAMETERS =
      List.of(
          ConnectionKey.HOST,
          ConnectionKey.PORT,
          ConnectionKey.DBNAME,
          ConnectionKey.USER,
          ConnectionKey.PASSWORD,
          ConnectionKey.APPLICATION_NAME,
          ConnectionKey.CLIENT_ENCODING);

  private final Draft draft = new Draft(ORIGIN);
  private final Map<ConnectionKey, String> keys = new EnumMap<>(ConnectionKey.class);

  private UrlLoader() {}

  static Draft load(String url, int listenPort) throws ConfigException {
    UrlLoader loader = new UrlLoader();
    try {
      loader.applyPreset(listenPort);
      loader.read(url);
      loader.verifyAsLibpqWould();
      loader.addDatabaseAndUser();
    } catch (InvalidValue e) {
      throw new ConfigException(e.in(ORIGIN).problem());
    }
    return loader.draft;
  }

  private void applyPreset(int listenPort) throws InvalidValue {
    set(Settings.POOL_MODE, "transaction");
    set(Settings.AUTH_TYPE, "scram-sha-256");
    set(Settings.LISTEN_ADDR, "127.0.0.1");
    set(Settings.LISTEN_PORT, String.valueOf(listenPort));
    set(Settings.UNIX_SOCKET_DIR, "");
  }

  private void read(String url) throws InvalidValue {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      throw new InvalidValue(
          "expected " + FORM + "; in a password, write @ as %40, / as %2F and % as %25");
    }
    put(ConnectionKey.HOST, "localhost");
    put(ConnectionKey.HOST, parts.group("host"));
    put(ConnectionKey.HOST, parts.group("ipv6"));
    put(ConnectionKey.PORT, parts.group("port"));
    put(ConnectionKey.DBNAME, parts.group("dbname"));
    put(ConnectionKey.USER, parts.group("user"));
    put(ConnectionKey.PASSWORD, parts.group("password"));
    String query = parts.group("query");
    if (query != null && !query.isEmpty()) {
      for (String parameter : query.split("&", -1)) {
        readParameter(parameter);
      }
    }
  }

  private void readParameter(String parameter) throws InvalidValue {
    int equals = parameter.indexOf('=');
    String name = equals < 0 ? "" : parameter.substring(0, equals);
    String value = parameter.substring(equals + 1);
    Setting<?> setting = SETTING_PARAMETERS.get(name);
    if (setting != null && value.isEmpty()) {
      return;
    }
    if (setting != null) {
      set(setting, name.equals("sslrootcert") && value.equals("system") ? "" : decode(value));
      return;
    }
    put(
        CONNECTION_PARAMETERS.stream()
            .filter(key -> key.toString().equals(name))
            .findAny()
            .orElseThrow(UrlLoader::unsupportedParameter),
        value);
  }

  /** To libpq, naming authorities asks for a check, which the mode alone would not make here. */
  private void verifyAsLibpqWould() throws InvalidValue {
    Values given = draft.global;
    SslMode mode = given.get(Settings.SERVER_TLS_SSLMODE);
    if (given.get(Settings.SERVER_TLS_CA_FILE).isPresent()) {
      if (mode == SslMode.REQUIRE) {
        set(Settings.SERVER_TLS_SSLMODE, SslMode.VERIFY_CA.toString());
      }
    } else if (given.has(Settings.SERVER_TLS_CA_FILE)) {
      if (given.has(Settings.SERVER_TLS_SSLMODE) && mode != SslMode.VERIFY_FULL) {
        throw new InvalidValue("sslrootcert=system needs sslmode=verify-full");
      }
      set(Settings.SERVER_TLS_SSLMODE, SslMode.VERIFY_FULL.toString());
    }
  }

  private static InvalidValue unsupportedParameter() {
    TreeSet<String> names = new TreeSet<>(SETTING_PARAMETERS.keySet());
    CONNECTION_PARAMETERS.forEach(key -> names.add(key.toString()));
    return new InvalidValue(
        "Havuz does not support one of its parameters; keep only " + String.join(", ", names));
  }

  /** Without a database in the URL, clients may ask for any. */
  private void addDatabaseAndUser() throws InvalidValue {
    String user = keys.get(ConnectionKey.USER);
    String password = keys.get(ConnectionKey.PASSWORD);
    if (user == null || password == null) {
      throw new InvalidValue(
          "it needs a user and a password, since clients log in with them; write " + FORM);
    }
    Secret secret = new Secret.Plain(password);
    draft.secrets.put(user, secret);
    draft.global =
        draft.global.with(Settings.ADMIN_USERS, new Value<>(List.of(user), user), ORIGIN);
    String name = keys.getOrDefault(ConnectionKey.DBNAME, Database.FALLBACK);
    if (name.equals(Database.CONSOLE)) {
      throw new InvalidValue("the name pgbouncer is the admin console's; use a configuration file");
    }
    draft.databases.put(name, DatabaseEntry.of(keys, secret, Values.NONE, ORIGIN));
  }

  private void set(Setting<?> setting, String text) throws InvalidValue {
    try {
      draft.global = draft.global.with(setting, text, ORIGIN);
    } catch (InvalidValue e) {
      throw e.in(setting.name());
    }
  }

  private void put(ConnectionKey key, @Nullable String encoded) throws InvalidValue {
    if (encoded != null && !encoded.isEmpty()) {
      keys.put(key, decode(encoded));
    }
  }

  private static String decode(String encoded) throws InvalidValue {
    try {
      // URLDecoder is made for forms, where + is a space.
      String text = URLDecoder.decode(encoded.replace("+", "%2B"), UTF_8);
      if (!Text.isClean(text)) {
        throw new InvalidValue("a % escape does not give UTF-8 text; write % itself as %25");
      }
      return text;
    } catch (IllegalArgumentException e) {
      throw new InvalidValue("a % is not followed by two hex digits; write % itself as %25");
    }
  }
}
