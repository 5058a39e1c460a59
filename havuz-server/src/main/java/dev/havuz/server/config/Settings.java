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
import static dev.havuz.server.config.ValueTypes.OPTIONAL_TEXT;
import static dev.havuz.server.config.ValueTypes.PATH;
import static dev.havuz.server.config.ValueTypes.SECONDS;
import static dev.havuz.server.config.ValueTypes.SQL;
import static dev.havuz.server.config.ValueTypes.TEXT;
import static dev.havuz.server.config.ValueTypes.TLS_PROTOCOLS;
import static dev.havuz.server.config.ValueTypes.choice;
import static dev.havuz.server.config.ValueTypes.integer;

import dev.havuz.server.auth.AuthType;
import dev.havuz.server.auth.ChannelBinding;
import dev.havuz.server.auth.ScramSalt;
import dev.havuz.server.config.Setting.DefaultNote;
import dev.havuz.server.config.Setting.OverrideKey;
import dev.havuz.server.config.Setting.Trait;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * The table of settings, from which the parser, SHOW CONFIG and {@code docs/settings.md} all work.
 * A new setting is one more constant here. Each either takes effect, or is declared {@link
 * #meaningless}.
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

  public static final Setting<Optional<String>> USER =
      define(
          "user", OPTIONAL_TEXT, "", "The system user to run as, when started by root.", RESTART);

  public static final Setting<Integer> PEER_ID =
      define(
          "peer_id",
          integer(0, 16383),
          "0",
          "This process's number in `[peers]`, which its cancel keys carry. 0 is no peering.");

  public static final Setting<Optional<Path>> LOGFILE =
      define(
          "logfile",
          PATH,
          "",
          "A file that gets the log, as well as standard error. A reload opens it anew.");

  public static final Setting<Boolean> SYSLOG =
      define("syslog", FLAG, "0", "Sends the log to syslog too.");

  public static final Setting<String> SYSLOG_IDENT =
      define("syslog_ident", TEXT, "pgbouncer", "The name that syslog gets.");

  public static final Setting<String> SYSLOG_FACILITY =
      define(
          "syslog_facility",
          TEXT,
          "daemon",
          "`auth`, `authpriv`, `daemon`, `user`, or `local0` to `local7`.");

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
          PATH,
          "/tmp",
          "Holds Havuz's socket, and that of a server with no `host`. `@name` is an abstract socket, and empty is none.",
          RESTART);

  public static final Setting<Integer> UNIX_SOCKET_MODE =
      define("unix_socket_mode", FILE_MODE, "0777", "Permissions of Havuz's socket.", RESTART);

  public static final Setting<Optional<String>> UNIX_SOCKET_GROUP =
      define("unix_socket_group", OPTIONAL_TEXT, "", "The group of Havuz's socket.", RESTART);

  public static final Setting<Integer> MAX_PACKET_SIZE =
      define(
          "max_packet_size",
          integer(1, Integer.MAX_VALUE),
          "2147483647",
          "The largest message that a client may send to a server, in bytes.");

  public static final Setting<Boolean> TCP_KEEPALIVE =
      define("tcp_keepalive", FLAG, "1", "Has the kernel probe silent TCP peers.");

  public static final Setting<Integer> TCP_KEEPIDLE =
      define(
          "tcp_keepidle",
          COUNT,
          "30",
          "Seconds of silence before the first probe. 0 is the system's default.");

  public static final Setting<Integer> TCP_KEEPINTVL =
      define("tcp_keepintvl", COUNT, "10", "Seconds between probes. 0 is the system's default.");

  public static final Setting<Integer> TCP_KEEPCNT =
      define(
          "tcp_keepcnt",
          COUNT,
          "3",
          "Unanswered probes that end a connection. 0 is the system's default.");

  public static final Setting<Integer> TCP_USER_TIMEOUT =
      define(
          "tcp_user_timeout",
          COUNT,
          "0",
          "Milliseconds that sent data may stay unacknowledged, on Linux. 0 is the system's default.");

  public static final Setting<Integer> TCP_SOCKET_BUFFER =
      define(
          "tcp_socket_buffer",
          COUNT,
          "0",
          "The kernel's buffers for each TCP connection, in bytes; for sending, at least 65536. 0 lets it choose.");

  public static final Setting<Integer> TCP_DEFER_ACCEPT =
      define(
          "tcp_defer_accept",
          COUNT,
          "1",
          "Above 0, Linux hands over a TCP client only once it has sent something.");

  // Pools

  public static final Setting<PoolMode> POOL_MODE =
      define(
          "pool_mode",
          choice(PoolMode.class),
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
          perUser("pool_size"),
          new OverrideKey(Section.PEERS, "pool_size"));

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

  public static final Setting<Integer> MAX_DB_CLIENT_CONNECTIONS =
      define(
          "max_db_client_connections",
          COUNT,
          "0",
          "Client connections for one database. 0 is no limit.",
          perDatabase("max_db_client_connections"),
          ZERO_INHERITS);

  public static final Setting<Integer> MAX_USER_CLIENT_CONNECTIONS =
      define(
          "max_user_client_connections",
          COUNT,
          "0",
          "Client connections for one user, over all databases. 0 is no limit.",
          perUser("max_user_client_connections"),
          ZERO_INHERITS);

  public static final Setting<Integer> MAX_DB_CONNECTIONS =
      define(
          "max_db_connections",
          COUNT,
          "0",
          "Server connections for one database, over all its users. 0 is no limit.",
          perDatabase("max_db_connections"),
          ZERO_INHERITS);

  public static final Setting<Optional<Integer>> MAX_SERVER_CONNECTIONS =
      define(
          "max_server_connections",
          ValueTypes.COUNT_OR_AUTO,
          "auto",
          "Server connections to one host and port, over all pools. `auto` is that server's"
              + " `max_connections` less its reserved slots. 0 is no limit.");

  public static final Setting<Integer> MAX_USER_CONNECTIONS =
      define(
          "max_user_connections",
          COUNT,
          "0",
          "Server connections for one user, over all databases. 0 is no limit.",
          perUser("max_user_connections"),
          ZERO_INHERITS);

  public static final Setting<Boolean> SERVER_ROUND_ROBIN =
      define(
          "server_round_robin",
          FLAG,
          "0",
          "Lends the connection that has been idle longest, which spreads the load over the hosts behind one address.");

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

  /** In lower case. */
  public static final Setting<List<String>> TRACK_EXTRA_PARAMETERS =
      define(
          "track_extra_parameters",
          FOLDED_NAMES,
          "IntervalStyle",
          "Settings that are taken from `options` even if that is ignored, beside PgBouncer's five."
              + " Every setting follows its client without being listed.",
          RESTART);

  public static final Setting<Boolean> APPLICATION_NAME_ADD_HOST =
      define(
          "application_name_add_host",
          FLAG,
          "0",
          "Adds the client's address and port to the `application_name` that it logs in with.");

  public static final Setting<Boolean> DISABLE_PQEXEC =
      define(
          "disable_pqexec",
          FLAG,
          "0",
          "Disconnects a client that sends a simple Query, which could hold several statements.",
          RESTART);

  public static final Setting<String> LOGIN_NOTIFY_MESSAGE =
      define(
          "login_notify_message",
          TEXT,
          "",
          "A notice that each client gets when it has logged in.");

  // Logins

  public static final Setting<AuthType> AUTH_TYPE =
      define(
          "auth_type",
          choice(AuthType.class),
          "md5",
          "How clients log in. `md5` uses SCRAM for a user with a SCRAM secret.");

  public static final Setting<Optional<Path>> AUTH_FILE =
      define(
          "auth_file", PATH, "", "The users and their passwords. Even `trust` admits only these.");

  public static final Setting<Optional<Path>> AUTH_HBA_FILE =
      define(
          "auth_hba_file",
          PATH,
          "",
          "The rules for `auth_type = hba`, in the form of `pg_hba.conf`.");

  public static final Setting<Optional<Path>> AUTH_IDENT_FILE =
      define(
          "auth_ident_file",
          PATH,
          "",
          "The maps that those rules name, in the form of `pg_ident.conf`.");

  public static final Setting<String> AUTH_LDAP_OPTIONS =
      define(
          "auth_ldap_options",
          ValueTypes.LDAP_OPTIONS,
          "",
          "The options for `auth_type = ldap`, as on an `ldap` line of `pg_hba.conf`.");

  public static final Setting<Optional<Path>> AUTH_PAM_DIR =
      define(
          "auth_pam_dir",
          PATH,
          "",
          "Where PAM finds the file of service `pgbouncer`. Empty is the system's directory.");

  public static final Setting<Optional<Path>> AUTH_SALT_FILE =
      define(
          "auth_salt_file",
          PATH,
          "",
          "Secret random bytes that keep made-up SCRAM salts the same across restarts and hosts.",
          new DefaultNote("`/etc/machine-id`, if there is one"));

  public static final Setting<List<Network>> PROXY_PROTOCOL_NETWORKS =
      define(
          "proxy_protocol_networks",
          ValueTypes.NETWORKS,
          "",
          "The addresses or networks whose connections must begin with a PROXY protocol header.");

  public static final Setting<Optional<String>> AUTH_USER =
      define(
          "auth_user",
          OPTIONAL_TEXT,
          "",
          "Runs `auth_query` for users that `auth_file` does not list.",
          perDatabase("auth_user"));

  public static final Setting<String> AUTH_QUERY =
      define(
          "auth_query",
          SQL,
          "SELECT rolname, CASE WHEN rolvaliduntil OPERATOR(pg_catalog.<) pg_catalog.now()"
              + " THEN NULL ELSE rolpassword END FROM pg_catalog.pg_authid"
              + " WHERE rolname OPERATOR(pg_catalog.=) $1 AND rolcanlogin",
          "Gives the name and the secret of user `$1`.",
          perDatabase("auth_query"));

  public static final Setting<Optional<String>> AUTH_DBNAME =
      define(
          "auth_dbname",
          OPTIONAL_TEXT,
          "",
          "The database in which `auth_query` runs. Empty is the client's own.",
          perDatabase("auth_dbname"));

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

  public static final Setting<Boolean> LOG_STATS =
      define("log_stats", FLAG, "1", "Logs the averages at the end of each `stats_period`.");

  public static final Setting<Duration> STATS_PERIOD =
      define(
          "stats_period",
          SECONDS,
          "60",
          "The span of the averages in SHOW STATS, and of what SHOW ADVICE goes by.");

  public static final Setting<LogFormat> LOG_FORMAT =
      define(
          "log_format",
          choice(LogFormat.class),
          "text",
          "With json, each line of standard error and of `logfile` is a JSON object.");

  public static final Setting<Duration> LEAK_DETECTION_THRESHOLD =
      define(
          "leak_detection_threshold",
          SECONDS,
          "300",
          "A transaction that is idle, or a pin that is held, for this long is logged and listed by SHOW LEAKS. 0 is never.");

  public static final Setting<Optional<InetSocketAddress>> HTTP_LISTEN =
      define(
          "http_listen",
          ValueTypes.ENDPOINT,
          "",
          "Where to serve the dashboard, metrics and health checks, such as 127.0.0.1:9127.",
          RESTART);

  public static final Setting<Integer> METRICS_MAX_NAMES =
      define(
          "metrics_max_names",
          COUNT,
          "100",
          "How many databases, and how many pools, have metrics of their own. The rest are added up.",
          RESTART);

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

  public static final Setting<Boolean> SERVER_FAST_CLOSE =
      define(
          "server_fast_close",
          FLAG,
          "0",
          "In session mode, closes an outdated connection, and its client, as soon as it is outside a transaction.");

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

  public static final Setting<Duration> POOL_IDLE_TIMEOUT =
      define(
          "pool_idle_timeout",
          SECONDS,
          "0",
          "Forgets a pool that had no client for this long and has no server connection. 0 is never.");

  // Replicas and fleets

  public static final Setting<Optional<String>> MONITOR_USER =
      define(
          "monitor_user",
          OPTIONAL_TEXT,
          "",
          "Checks the hosts of an entry with `routing`, and holds a fleet's locks. Without it, the entry's `user`.",
          perDatabase("monitor_user"));

  public static final Setting<String> MONITOR_DBNAME =
      define(
          "monitor_dbname",
          TEXT,
          "postgres",
          "The database that `monitor_user` connects to.",
          RESTART);

  public static final Setting<Duration> HOST_CHECK_INTERVAL =
      define(
          "host_check_interval",
          SECONDS,
          "0.2",
          "How often each host of an entry with `routing` is asked for its role and position.");

  public static final Setting<Duration> HOST_CHECK_TIMEOUT =
      define(
          "host_check_timeout",
          SECONDS,
          "3",
          "A host that takes longer to answer is down. Also the length of a fleet's lease, which is at least 1.");

  public static final Setting<Consistency> READ_CONSISTENCY =
      define(
          "read_consistency",
          choice(Consistency.class),
          "database",
          "Whose writes a replica must have before it takes a read: those of all the entry's clients, the client's own, or none.",
          perDatabase("read_consistency"));

  public static final Setting<Duration> MAX_REPLICA_LAG =
      define(
          "max_replica_lag",
          SECONDS,
          "10",
          "A replica that is further behind takes no reads. 0 is no limit.",
          perDatabase("max_replica_lag"));

  public static final Setting<Boolean> SPLIT_TRANSACTIONS =
      define(
          "split_transactions",
          FLAG,
          "0",
          "Under `routing=split`, transactions that begin READ ONLY go to replicas too.",
          perDatabase("split_transactions"));

  public static final Setting<Optional<String>> FLEET =
      define(
          "fleet",
          OPTIONAL_TEXT,
          "",
          "Processes that have the same name here share `max_server_connections`.",
          RESTART);

  // DNS

  public static final Setting<Duration> DNS_MAX_TTL =
      define(
          "dns_max_ttl",
          SECONDS,
          "15",
          "How long a host's addresses are kept, whatever TTL they came with.");

  public static final Setting<Duration> DNS_NXDOMAIN_TTL =
      define(
          "dns_nxdomain_ttl",
          SECONDS,
          "15",
          "How long the answer that a host does not exist is kept.");

  public static final Setting<Duration> DNS_ZONE_CHECK_PERIOD =
      define(
          "dns_zone_check_period",
          SECONDS,
          "0",
          "How often to ask for the serial of each host's zone. When it changes, the hosts are looked up again. 0 is never.");

  public static final Setting<Optional<Path>> RESOLV_CONF =
      define("resolv_conf", PATH, "", "A file to use in place of `/etc/resolv.conf`.", RESTART);

  // Client timeouts

  public static final Setting<Duration> CLIENT_LOGIN_TIMEOUT =
      define(
          "client_login_timeout",
          SECONDS,
          "60",
          "The time that a client has to log in, with any wait for a server. 0 is no limit.");

  public static final Setting<Duration> CLIENT_IDLE_TIMEOUT =
      define(
          "client_idle_timeout",
          SECONDS,
          "0",
          "Disconnects a client that has been idle for this long outside a transaction. 0 is never.",
          perUser("client_idle_timeout"),
          ZERO_INHERITS);

  public static final Setting<Duration> IDLE_TRANSACTION_TIMEOUT =
      define(
          "idle_transaction_timeout",
          SECONDS,
          "0",
          "Disconnects a client that has been idle for this long in a transaction. 0 is never.",
          perUser("idle_transaction_timeout"),
          ZERO_INHERITS);

  public static final Setting<Duration> TRANSACTION_TIMEOUT =
      define(
          "transaction_timeout",
          SECONDS,
          "0",
          "Disconnects a client whose transaction has lasted this long. 0 is never.",
          perUser("transaction_timeout"),
          ZERO_INHERITS);

  public static final Setting<Duration> QUERY_TIMEOUT =
      define(
          "query_timeout",
          SECONDS,
          "0",
          "Disconnects a client whose query has run for this long, and cancels the query. 0 is never.",
          perUser("query_timeout"),
          ZERO_INHERITS);

  public static final Setting<Duration> QUERY_WAIT_TIMEOUT =
      define(
          "query_wait_timeout",
          SECONDS,
          "120",
          "Disconnects a client that has waited this long for a server connection. 0 is never.",
          perDatabase("query_wait_timeout"),
          perUser("query_wait_timeout"));

  public static final Setting<Duration> QUERY_WAIT_NOTIFY =
      define(
          "query_wait_notify",
          SECONDS,
          "5",
          "Sends a notice to a client that has waited this long for a server connection. 0 is never.");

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
          choice(SslMode.class),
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

  public static final Setting<String> CLIENT_TLS_CIPHERS =
      define(
          "client_tls_ciphers",
          TEXT,
          "default",
          "The cipher suites up to TLS 1.2, in OpenSSL's syntax.");

  public static final Setting<String> CLIENT_TLS13_CIPHERS =
      define(
          "client_tls13_ciphers",
          TEXT,
          "",
          "The cipher suites of TLS 1.3, with colons between them. Empty is all.");

  public static final Setting<String> CLIENT_TLS_ECDHCURVE =
      define(
          "client_tls_ecdhcurve",
          TEXT,
          "auto",
          "The curve for key exchange: `auto`, `none` or its name.");

  public static final Setting<SslMode> SERVER_TLS_SSLMODE =
      define(
          "server_tls_sslmode",
          choice(SslMode.class),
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

  public static final Setting<Boolean> SERVER_TLS_DIRECT =
      define(
          "server_tls_direct",
          FLAG,
          "0",
          "Begin with TLS, without asking first. Needs PostgreSQL 17, and at least `require`.");

  public static final Setting<ChannelBinding.Mode> SERVER_CHANNEL_BINDING =
      define(
          "server_channel_binding",
          choice(ChannelBinding.Mode.class),
          "prefer",
          "Whether SCRAM logins to servers are bound to TLS. `require` refuses every other login.");

  public static final Setting<String> SERVER_TLS_CIPHERS =
      define("server_tls_ciphers", TEXT, "default", "Like `client_tls_ciphers`, towards servers.");

  public static final Setting<String> SERVER_TLS13_CIPHERS =
      define("server_tls13_ciphers", TEXT, "", "Like `client_tls13_ciphers`, towards servers.");

  // Taken for the sake of existing files

  static {
    meaningless("client_tls_dheparams", TEXT, "auto", "No cipher suite with DHE is offered.");
    meaningless("pkt_buf", COUNT, "4096", "Buffers grow and shrink with the traffic.", RESTART);
    meaningless("sbuf_loopcnt", COUNT, "5", "The event loop shares its time out by itself.");
    meaningless("suspend_timeout", SECONDS, "10", "There is no SUSPEND, as in PgBouncer 1.26.");
    meaningless("job_name", TEXT, "pgbouncer", "It names a Windows service.", RESTART);
    meaningless("service_name", TEXT, "pgbouncer", "It names a Windows service.", RESTART);
  }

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

  /** Declares a setting that does nothing here. Its description says why, and is logged. */
  private static void meaningless(
      String name, ValueType<?> type, String defaultText, String why, Trait... traits) {
    Trait[] all = Arrays.copyOf(traits, traits.length + 1);
    all[traits.length] = Setting.Flag.NO_MEANING;
    define(name, type, defaultText, why, all);
  }

  private static Trait perDatabase(String key) {
    return new OverrideKey(Section.DATABASES, key);
  }

  private static Trait perUser(String key) {
    return new OverrideKey(Section.USERS, key);
  }
}
