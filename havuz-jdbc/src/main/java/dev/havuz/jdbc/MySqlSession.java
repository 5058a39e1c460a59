package dev.havuz.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Resets a session of MySQL's or MariaDB's with COM_RESET_CONNECTION. That also clears what the
 * driver had set, and leaves the database and the role, so those are put right afterwards.
 */
final class MySqlSession extends Session {
  private static final String CONNECTOR_J = "com.mysql.cj.jdbc.JdbcConnection";
  private static final Pattern NUMBER = Pattern.compile("-?\\d+(\\.\\d+)?");

  /** Variables that describe the moment, rather than configure the session. */
  private static final Pattern PASSING =
      Pattern.compile(
          "timestamp|rand_seed[12]|pseudo_thread_id|identity|(last_)?insert_id|(error|warning)_count"
              + "|last_gtid|in_transaction|statement_id|(character_set|collation)_database");

  private final Optional<DriverCall> mariaDbReset;
  private final Optional<DriverCall> resetConnection;
  private final boolean readOnly;
  private boolean canReset;
  private boolean isMariaDb;
  private String restoreVariables = "";
  private String identityQuery = "";
  private Map<String, String> identity = Map.of();

  MySqlSession(Connection connection, HavuzConfig config) throws SQLException {
    super(connection, config);
    readOnly = config.isReadOnly();
    mariaDbReset = DriverCall.find(connection, "org.mariadb.jdbc.Connection", "reset");
    resetConnection =
        mariaDbReset.isPresent()
            ? mariaDbReset
            : DriverCall.find(connection, CONNECTOR_J, "resetServerState");
  }

  @Override
  void initialize() throws SQLException {
    if (resetWanted && resetConnection.isPresent()) {
      String version = requireNonNull(query("SELECT VERSION()"));
      isMariaDb = version.contains("MariaDB");
      String role = version.startsWith("5.") ? "NULL" : "CURRENT_ROLE()";
      identityQuery = "SELECT COALESCE(DATABASE(), ''), " + role;
      identity = pairs(identityQuery);
      dropStatementCache();
      Map<String, String> before = pairs("SHOW SESSION VARIABLES");
      // Whether a driver really sends the command depends on its options and on the server.
      execute("SET @havuz_probe = 1");
      resetConnection();
      canReset = query("SELECT @havuz_probe") == null;
      restoreVariables = assignments(before, pairs("SHOW SESSION VARIABLES"));
      restoreBaseline();
    }
    runInitSql();
  }

  /** Connector/J would go on using the server-side statements that a reset has closed. */
  private void dropStatementCache() throws SQLException {
    Optional<DriverCall> found = DriverCall.find(connection, CONNECTOR_J, "getPropertySet");
    if (found.isEmpty()) {
      return;
    }
    DriverCall property = found.get().then("getBooleanProperty", String.class);
    if (Boolean.TRUE.equals(property.with("useServerPrepStmts").then("getValue").call())) {
      property.with("cachePrepStmts").then("setValue", Object.class).with(false).call();
    }
  }

  /** One SET of all that differs. It has the isolation level too, for drivers that track it. */
  private static String assignments(Map<String, String> wanted, Map<String, String> present) {
    String isolation =
        wanted.containsKey("transaction_isolation") ? "transaction_isolation" : "tx_isolation";
    return wanted.entrySet().stream()
        .filter(variable -> !PASSING.matcher(variable.getKey()).matches())
        .filter(
            variable ->
                variable.getKey().equals(isolation)
                    || !variable.getValue().equals(present.get(variable.getKey())))
        .map(variable -> "@@session." + variable.getKey() + " = " + literal(variable))
        .collect(joining(", ", "SET ", ""));
  }

  private static String literal(Map.Entry<String, String> variable) {
    String value = variable.getValue();
    if (value.isEmpty()) {
      return variable.getKey().equals("character_set_results") ? "NULL" : "''";
    }
    // Hexadecimal means the same under every sql_mode and character set.
    return NUMBER.matcher(value).matches()
        ? value
        : "_utf8mb4 X'" + HexFormat.of().formatHex(value.getBytes(UTF_8)) + "'";
  }

  @Override
  boolean resets() {
    return resetWanted;
  }

  @Override
  boolean canReset() {
    return canReset;
  }

  @Override
  void reset(Residue residue) throws SQLException {
    resetConnection();
    restoreBaseline();
    runInitSql();
  }

  /** MariaDB's driver also returns some of JDBC's state to its own defaults. */
  private void resetConnection() throws SQLException {
    int timeout = connection.getNetworkTimeout();
    resetConnection.orElseThrow().call();
    connection.setNetworkTimeout(Runnable::run, timeout);
    connection.setAutoCommit(true);
    if (readOnly) {
      connection.setReadOnly(true);
    }
  }

  private void restoreBaseline() throws SQLException {
    execute(restoreVariables);
    if (pairs(identityQuery).equals(identity)) {
      return;
    }
    Map.Entry<String, String> wanted = identity.entrySet().iterator().next();
    String role = wanted.getValue();
    if (!identityQuery.endsWith("NULL")) {
      // MySQL gives a list that is already quoted, and MariaDB a bare name.
      execute("SET ROLE " + (role.isEmpty() ? "NONE" : isMariaDb ? quoted(role) : role));
    }
    if (!wanted.getKey().isEmpty()) {
      execute("USE " + quoted(wanted.getKey()));
    }
    if (!pairs(identityQuery).equals(identity)) {
      throw new SQLException("it was opened with no database, and USE cannot be undone");
    }
  }

  private static String quoted(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  /** SQL can begin one in auto-commit mode. MariaDB's driver knows, and saves the round trip. */
  @Override
  boolean mayBeInTransaction(Traces traces) throws SQLException {
    if (mariaDbReset.isPresent()) {
      return true;
    }
    return super.mayBeInTransaction(traces)
        || (traces.residue != Residue.NONE && connection.getAutoCommit());
  }

  @Override
  void rollBack() throws SQLException {
    if (mariaDbReset.isEmpty() && connection.getAutoCommit()) {
      execute("ROLLBACK");
    } else {
      connection.rollback();
    }
  }

  @Override
  Duration idleTimeout() throws SQLException {
    return Duration.ofSeconds(Long.parseLong(requireNonNull(query("SELECT @@wait_timeout"))));
  }
}
