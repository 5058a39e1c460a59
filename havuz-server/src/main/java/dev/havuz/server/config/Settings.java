package dev.havuz.server.config;

import static dev.havuz.server.config.Setting.Flag.RESTART;
import static dev.havuz.server.config.Setting.Flag.ZERO_INHERITS;
import static dev.havuz.server.config.ValueTypes.ADDRESSES;
import static dev.havuz.server.config.ValueTypes.CHECK_QUERY;
import static dev.havuz.server.config.ValueTypes.COUNT;
import static dev.havuz.server.config.ValueTypes.FILE_MODE;
import static dev.havuz.server.config.ValueTypes.FLAG;
import static dev.havuz.server.config.ValueTypes.FOLDED_NAMES;
import static dev.havuz.server.config.ValueTypes.NAMES;
import static dev.havuz.server.config.ValueTypes.PATH;
import static dev.havuz.server.config.ValueTypes.SECONDS;
import static dev.havuz.server.config.ValueTypes.SOCKET_DIRECTORY;
import static dev.havuz.server.config.ValueTypes.SQL;
import static dev.havuz.server.config.ValueTypes.TLS_PROTOCOLS;
import static dev.havuz.server.config.ValueTypes.choice;
import static dev.havuz.server.config.ValueTypes.integer;

import dev.havuz.server.auth.AuthType;
import dev.havuz.server.auth.ScramSalt;
import dev.havuz.server.config.Setting.DefaultNote;
import dev.havuz.server.config.Setting.OverrideKey;
import dev.havuz.server.config.Setting.Trait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * The table of settings, from which the parser, SHOW CONFIG and {@code docs/settings.md} all work.
 * A new setting is one more constant here. List only what takes effect.
 */
public final class Settings {
  /** Filled while this class is initialized, and never after. */
  private static final List<Setting<?>> TABLE = new ArrayList<>();

  // Process

  public static final Setting<Optional<Path>> CONFFILE =
      define(
          "conffile",
          PATH,
          "",
          "The file that the next reload reads.",
          new DefaultNote("the file on the command line"));

  public static final Setting<Optional<Path>> PIDFILE =
      define(
          "pidfile",
          PATH,
          "",
          "Where to write the process id. A live process in it stops the start.",
          RESTART);

  public static final Setting<Optional<Path>> LOGFILE =
      define(
          "logfile",
          PATH,
          "",
          "A file that gets the log, as well as standard error. A reload opens it anew.");

  public static final Setting<Integer> VERBOSE =
      define(
          "verbose",
          COUNT,
          "0",
          "Above 0, the log also has each accept, dial, cancel request and socket error.");

  public static final Setting<Integer> THREADS =
      define(
          "threads",
          integer(1, 1024),
          String.valueOf(Math.max(1, Runtime.getRuntime().availableProcessors() / 2)),
          "Event loops. Limits hold for the whole process, however many there are.",
          RESTART,
          new DefaultNote("half the cores, at least 1"));

  // Listening

  public static final Setting<List<String>> LISTEN_ADDR =
      define(
          "listen_addr",
          ADDRESSES,
          "",
          "Addresses for TCP clients; `*` is all of them, and empty is none.",
          RESTART);

  public static final Setting<Integer> LISTEN_PORT =
      define(
          "listen_port",
          integer(0, 65535),
          "6432",
          "The port, which also names the Unix socket. 0 takes any free port.",
          RESTART);

  public static final Setting<Integer> LISTEN_BACKLOG =
      define(
          "listen_backlog",
          COUNT,
          "128",
          "How many connections the kernel queues until they are accepted.",
          RESTART);

  public static final Setting<Boolean> SO_REUSEPORT =
      define("so_reuseport", FLAG, "0", "Lets several processes listen on one TCP port.", RESTART);

  public static final Setting<Optional<Path>> UNIX_SOCKET_DIR =
      define(
          "unix_socket_dir",
          SOCKET_DIRECTORY,
          "/tmp",
          "Holds Havuz's socket, and that of a server with no `host`. Empty is no socket.",
          RESTART);

  public static final Setting<Integer> UNIX_SOCKET_MODE =
      define("unix_socket_mode", FILE_MODE, "0777", "Permissions of Havuz's socket.", RESTART);

  public static final Setting<Integer> MAX_PACKET_SIZE =
      define(
          "max_packet_size",
          integer(1, Integer.MAX_VALUE),
          "2147483647",
          "The largest message that a client may send to a server, in bytes.");

  public static final Setting<Boolean> TCP_KEEPALIVE =
      define("tcp_keepalive", FLAG, "1", "Has the kernel probe silent TCP peers.");

  // Pools

  public static final Setting<PoolMode> POOL_MODE =
      define(
          "pool_mode",
          choice(PoolMode.class, List.of()),
          "session",
          "How long a client holds a server connection.",
          perDatabase("pool_mode"),
          perUser("pool_mode"));

  public static final Setting<Integer> DEFAULT_POOL_SIZE =
      define(
          "default_pool_size",
          COUNT,
          "20",
          "Server connections for each pair of database and user. 0 is no limit.",
          perDatabase("pool_size"),
          perUser("pool_size"));

  public static final Setting<Integer> MIN_POOL_SIZE =
      define(
          "min_pool_size",
          COUNT,
          "0",
          "Server connections kept open while a pool has a client or a forced user.",
          perDatabase("min_pool_size"));

  public static final Setting<Integer> RESERVE_POOL_SIZE =
      define(
          "reserve_pool_size",
          COUNT,
          "0",
          "Extra server connections for a pool whose clients wait too long.",
          perDatabase("reserve_pool_size"),
          perDatabase("reserve_pool"),
          perUser("reserve_pool_size"));

  public static final Setting<Duration> RESERVE_POOL_TIMEOUT =
      define(
          "reserve_pool_timeout",
          SECONDS,
          "5",
          "The wait after which a client may use the reserve. 0 is never.");

  public static final Setting<Integer> MAX_CLIENT_CONN =
      define(
          "max_client_conn",
          COUNT,
          "100",
          "Client connections in the whole process, apart from those of the console.");

  public static final Setting<Integer> MAX_DB_CONNECTIONS =
      define(
          "max_db_connections",
          COUNT,
          "0",
          "Server connections for one database, over all its users. 0 is no limit.",
          perDatabase("max_db_connections"),
          ZERO_INHERITS);

  public static final Setting<Integer> MAX_USER_CONNECTIONS =
      define(
          "max_user_connections",
          COUNT,
          "0",
          "Server connections for one user, over all databases. 0 is no limit.",
          perUser("max_user_connections"),
          ZERO_INHERITS);

  public static final Setting<Integer> MAX_PREPARED_STATEMENTS =
      define(
          "max_prepared_statements",
          COUNT,
          "200",
          "The most shared statements that a server connection keeps between clients. Others are"
              + " prepared again, so 0 works too.");

  public static final Setting<Integer> MAX_BATCH_SIZE =
      define(
          "max_batch_size",
          integer(1, 256),
          "16",
          "The most reads of different clients that are sent to a server together. 1 turns batching off.");

  /** In lower case. */
  public static final Setting<List<String>> IGNORE_STARTUP_PARAMETERS =
      define(
          "ignore_startup_parameters",
          FOLDED_NAMES,
          "",
          "Startup parameters to discard. All others are applied.");

  // Logins

  public static final Setting<AuthType> AUTH_TYPE =
      define(
          "auth_type",
          choice(AuthType.class, Unsupported.AUTH_TYPES),
          "md5",
          "How clients log in. `md5` uses SCRAM for a user with a SCRAM secret.");

  public static final Setting<Optional<Path>> AUTH_FILE =
      define(
          "auth_file", PATH, "", "The users and their passwords. Even `trust` admits only these.");

  public static final Setting<Integer> SCRAM_ITERATIONS =
      define(
          "scram_iterations",
          integer(1, ScramSalt.MAX_ITERATIONS),
          "4096",
          "The cost of a SCRAM secret that Havuz derives from a plain password.");

  public static final Setting<List<String>> ADMIN_USERS =
      define("admin_users", NAMES, "", "Users who may run every console command.");

  public static final Setting<List<String>> STATS_USERS =
      define("stats_users", NAMES, "", "Users who may run the console's SHOW commands.");

  // Logs and statistics

  public static final Setting<Boolean> LOG_CONNECTIONS =
      define(
          "log_connections", FLAG, "1", "Logs each login attempt and each new server connection.");

  public static final Setting<Boolean> LOG_DISCONNECTIONS =
      define("log_disconnections", FLAG, "1", "Logs each closed connection, with the reason.");

  public static final Setting<Boolean> LOG_POOLER_ERRORS =
      define("log_pooler_errors", FLAG, "1", "Logs the errors that Havuz itself sends to clients.");

  public static final Setting<Duration> STATS_PERIOD =
      define("stats_period", SECONDS, "60", "The span of the averages in SHOW STATS.");

  // Server connections

  public static final Setting<String> SERVER_RESET_QUERY =
      define(
          "server_reset_query",
          SQL,
          "DISCARD ALL",
          "Runs when a client in session mode has left. If it is empty, Havuz scrubs the"
              + " connection itself.");

  public static final Setting<Boolean> SERVER_RESET_QUERY_ALWAYS =
      define(
          "server_reset_query_always",
          FLAG,
          "0",
          "Runs `server_reset_query` at each release, in every mode.");

  /** Absent for no test; the empty string for a test with the empty query. */
  public static final Setting<Optional<String>> SERVER_CHECK_QUERY =
      define(
          "server_check_query",
          CHECK_QUERY,
          "<empty>",
          "Tests an idle connection before use. `<empty>` is the empty query; no"
              + " value is no test.");

  public static final Setting<Duration> SERVER_CHECK_DELAY =
      define(
          "server_check_delay",
          SECONDS,
          "30",
          "A connection that was idle for less than this is not tested.");

  public static final Setting<Duration> SERVER_LIFETIME =
      define(
          "server_lifetime",
          SECONDS,
          "3600",
          "The age at which a connection is closed, once it is free; each loses up to a tenth at"
              + " random. 0 is after one use.",
          perDatabase("server_lifetime"),
          ZERO_INHERITS);

  public static final Setting<Duration> SERVER_IDLE_TIMEOUT =
      define(
          "server_idle_timeout",
          SECONDS,
          "600",
          "Closes a connection that was unused for this long, down to `min_pool_size`. 0 is never.");

  public static final Setting<Duration> SERVER_CONNECT_TIMEOUT =
      define(
          "server_connect_timeout",
          SECONDS,
          "15",
          "The time allowed to connect and log in to a server, and for each check or reset. 0 is"
              + " no limit.");

  public static final Setting<Duration> SERVER_LOGIN_RETRY =
      define(
          "server_login_retry",
          SECONDS,
          "15",
          "The longest pause after a refused login; pauses double from 25 ms. A server that is down"
              + " is tried at least twice a second.");

  public static final Setting<Duration> AUTODB_IDLE_TIMEOUT =
      define(
          "autodb_idle_timeout",
          SECONDS,
          "3600",
          "Closes a pool that came from `*` and had no client for this long. 0 is never.");

  // Client timeouts

  public static final Setting<Duration> CLIENT_LOGIN_TIMEOUT =
      define(
          "client_login_timeout",
          SECONDS,
          "60",
          "The time that a client has to log in, with any wait for a server. 0 is no limit.");

  public static final Setting<Duration> QUERY_WAIT_TIMEOUT =
      define(
          "query_wait_timeout",
          SECONDS,
          "120",
          "Disconnects a client that has waited this long for a server connection. 0 is never.");

  public static final Setting<Duration> CANCEL_WAIT_TIMEOUT =
      define(
          "cancel_wait_timeout",
          SECONDS,
          "10",
          "How long a cancel request may take. After that its server connection is not reused. 0"
              + " is no limit.");

  // TLS

  public static final Setting<SslMode> CLIENT_TLS_SSLMODE =
      define(
          "client_tls_sslmode",
          choice(SslMode.class, List.of()),
          "disable",
          "TLS with clients. Both verify modes demand a client certificate.");

  public static final Setting<Optional<Path>> CLIENT_TLS_KEY_FILE =
      define("client_tls_key_file", PATH, "", "The private key of `client_tls_cert_file`, in PEM.");

  public static final Setting<Optional<Path>> CLIENT_TLS_CERT_FILE =
      define(
          "client_tls_cert_file",
          PATH,
          "",
          "The certificate that clients see, then any intermediates, in PEM.");

  public static final Setting<Optional<Path>> CLIENT_TLS_CA_FILE =
      define(
          "client_tls_ca_file",
          PATH,
          "",
          "The authorities that may sign client certificates, in PEM.");

  public static final Setting<List<String>> CLIENT_TLS_PROTOCOLS =
      define(
          "client_tls_protocols",
          TLS_PROTOCOLS,
          "secure",
          "Any of `tlsv1.0` to `tlsv1.3`; `secure` is 1.2 and 1.3, and `all` is all four.");

  public static final Setting<SslMode> SERVER_TLS_SSLMODE =
      define(
          "server_tls_sslmode",
          choice(SslMode.class, List.of()),
          "prefer",
          "TLS with servers. `verify-ca` checks the chain, and `verify-full` also the host.");

  public static final Setting<Optional<Path>> SERVER_TLS_KEY_FILE =
      define("server_tls_key_file", PATH, "", "The private key of `server_tls_cert_file`, in PEM.");

  public static final Setting<Optional<Path>> SERVER_TLS_CERT_FILE =
      define(
          "server_tls_cert_file",
          PATH,
          "",
          "The certificate for servers that ask for one, in PEM.");

  public static final Setting<Optional<Path>> SERVER_TLS_CA_FILE =
      define(
          "server_tls_ca_file",
          PATH,
          "",
          "The authorities that may sign server certificates, in PEM. Empty is"
              + " those of the JVM.");

  public static final Setting<List<String>> SERVER_TLS_PROTOCOLS =
      define(
          "server_tls_protocols",
          TLS_PROTOCOLS,
          "secure",
          "Like `client_tls_protocols`, towards servers.");

  private Settings() {}

  static List<Setting<?>> all() {
    return Collections.unmodifiableList(TABLE);
  }

  private static <T> Setting<T> define(
      String name, ValueType<T> type, String defaultText, String description, Trait... traits) {
    Setting<T> setting =
        new Setting<>(TABLE.size(), name, type, defaultText, description, List.of(traits));
    TABLE.add(setting);
    return setting;
  }

  private static Trait perDatabase(String key) {
    return new OverrideKey(Section.DATABASES, key);
  }

  private static Trait perUser(String key) {
    return new OverrideKey(Section.USERS, key);
  }
}
