package dev.havuz.jdbc;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of a connection. This class knows only what JDBC says, and so cannot reset
 * anything; its subclasses know a database. Except to roll back, it is used in auto-commit mode.
 */
class Session {
  final Connection connection;
  final @Nullable String initSql;
  final boolean resetWanted;

  Session(Connection connection, HavuzConfig config) {
    this.connection = connection;
    this.initSql = config.getConnectionInitSql();
    this.resetWanted = config.isResetSession();
  }

  /** Takes the session's present state as the one to return to, and runs the init SQL. */
  static Session start(Connection connection, HavuzConfig config) throws SQLException {
    Session session =
        switch (String.valueOf(connection.getMetaData().getDatabaseProductName())) {
          case "PostgreSQL", "EnterpriseDB" -> new PostgresSession(connection, config);
          case "MySQL", "MariaDB" -> new MySqlSession(connection, config);
          default -> new Session(connection, config);
        };
    session.initialize();
    return session;
  }

  void initialize() throws SQLException {
    runInitSql();
  }

  /** Whether borrowers are kept from what earlier ones' SQL left. */
  boolean resets() {
    return false;
  }

  /** Whether that takes a reset, rather than a new connection. */
  boolean canReset() {
    return true;
  }

  Residue residueOf(String sql) {
    return resets() ? Residue.of(sql) : Residue.NONE;
  }

  /** Returns it to how it was after the init SQL. Called only if it {@link #resets}. */
  void reset(Residue residue) throws SQLException {
    throw new SQLFeatureNotSupportedException("its session cannot be reset");
  }

  /** Has the reset done ahead of whatever is next sent, and says whether it could. */
  boolean deferReset() throws SQLException {
    return false;
  }

  /** What the driver's bytes pass through, if anything. */
  @Nullable Wire wire() {
    return null;
  }

  /** Whether the driver may be in a COPY, and so would wait for ever to send anything else. */
  boolean mayBeCopying() throws SQLException {
    return false;
  }

  /** Whether a Blob or a Clob is of no use without its transaction. */
  boolean hasLiveLargeObjects() {
    return false;
  }

  /** Restores an attribute better than its setter would, and says whether it did. */
  boolean restore(Attribute attribute) throws SQLException {
    return false;
  }

  boolean mayBeInTransaction(Traces traces) throws SQLException {
    return (traces.uncommitted || traces.unwrapped) && !connection.getAutoCommit();
  }

  void rollBack() throws SQLException {
    connection.rollback();
  }

  /** How long the server lets it idle. Zero means for ever, or that there is no telling. */
  Duration idleTimeout() throws SQLException {
    return Duration.ZERO;
  }

  final void runInitSql() throws SQLException {
    if (initSql != null) {
      execute(initSql);
    }
  }

  final void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** The first column of the first row, or null if there is none. */
  final @Nullable String query(String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      return rows.next() ? rows.getString(1) : null;
    }
  }

  /** The second column by the first, in order. */
  final Map<String, String> pairs(String sql) throws SQLException {
    Map<String, String> pairs = new LinkedHashMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        pairs.put(rows.getString(1), Objects.requireNonNullElse(rows.getString(2), ""));
      }
    }
    return pairs;
  }
}
