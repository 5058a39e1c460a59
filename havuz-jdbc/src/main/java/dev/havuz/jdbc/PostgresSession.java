package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Resets PostgreSQL's session in one round trip, and keeps the driver's prepared statements. */
final class PostgresSession extends Session {
  /** DISCARD ALL without DEALLOCATE and DISCARD PLANS. A left-over time limit goes first. */
  private static final String SCRUB =
      "RESET ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; CLOSE ALL; UNLISTEN *;"
          + " DISCARD TEMP; DISCARD SEQUENCES; SELECT pg_catalog.pg_advisory_unlock_all()";

  /**
   * The planner runs an IMMUTABLE function once and keeps its value in the plan. If it is wrongly
   * so declared and reads the session, a kept plan gives one tenant's rows to the next.
   */
  private static final String HAS_FOLDED_STATE =
      """
      SELECT 1 FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
      WHERE p.oid >= 16384 AND p.provolatile = 'i' AND p.prokind = 'f'
        AND l.lanname NOT IN ('c', 'internal')
        AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend d WHERE d.objid = p.oid
          AND d.classid = 'pg_catalog.pg_proc'::pg_catalog.regclass AND d.deptype = 'e')
        AND CASE WHEN p.prokind = 'f' THEN p.pronargs = p.pronargdefaults
          OR pg_catalog.pg_get_functiondef(p.oid) ~* 'current_(setting|user|role|schema)|session_user'
        END
      LIMIT 1""";

  private static final long CATALOG_NANOS = 2_000_000_000;
  private static final String QUOTE = "$havuz$";
  private static final Pattern PREPARE = Pattern.compile("\\bprepare\\b");

  private final Optional<DriverCall> takeNotifications;
  private final Optional<DriverCall> transactionState;
  private String searchPath = "";
  private @Nullable PreparedStatement script;
  private boolean scriptHasInitSql;
  private boolean initPrepares;
  private boolean hasFoldedState;
  private long catalogDueAt = System.nanoTime();

  PostgresSession(Connection connection, HavuzConfig config) throws SQLException {
    super(connection, config);
    takeNotifications = executorMethod(connection, "getNotifications");
    transactionState = executorMethod(connection, "getTransactionState");
  }

  private static Optional<DriverCall> executorMethod(Connection connection, String name)
      throws SQLException {
    Optional<DriverCall> executor =
        DriverCall.find(connection, "org.postgresql.core.BaseConnection", "getQueryExecutor");
    return executor.isEmpty() ? executor : Optional.of(executor.get().then(name));
  }

  @Override
  void initialize() throws SQLException {
    if (resetWanted) {
      try {
        prepareScript();
      } catch (SQLException e) {
        throw Failures.passOn(
            "cannot reset the session (resetSession=false does without, if this is no PostgreSQL)",
            e);
      }
    }
    if (!scriptHasInitSql) {
      runInitSql();
    }
    searchPath = requireNonNull(query("SHOW search_path"));
  }

  /** Runs the script too, so that one which cannot work fails now. */
  private void prepareScript() throws SQLException {
    // What the driver and the pool's configuration have set.
    Map<String, String> settings =
        pairs(
            "SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.pg_settings"
                + " WHERE source = 'session' AND name NOT IN"
                + " ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')");
    String sql = SCRUB + ", pg_catalog.set_config(?, ?, false)".repeat(settings.size());
    plansMayHoldState();
    initPrepares = initSql != null && residueOf(initSql) == Residue.STATEMENTS;
    if (initSql != null && !initPrepares && !initSql.contains("$havuz")) {
      try {
        // In a DO block, because pgjdbc drops its statements when it sees search_path being SET.
        String block = "DO $havuz_do$BEGIN EXECUTE %s%s\n%s; END$havuz_do$";
        prepare(sql + "; " + block.formatted(QUOTE, initSql, QUOTE), settings);
        scriptHasInitSql = true;
        return;
      } catch (SQLException e) {
        // Such as a COMMIT, which cannot run there. It gets a round trip of its own.
      }
    }
    prepare(sql, settings);
  }

  private void prepare(String sql, Map<String, String> settings) throws SQLException {
    script = connection.prepareStatement(sql);
    int index = 1;
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      script.setString(index++, setting.getKey());
      script.setString(index++, setting.getValue());
    }
    script.execute();
  }

  @Override
  boolean resets() {
    return resetWanted;
  }

  /** Looking for these on the server would cost more than all the rest of the reset. */
  @Override
  Residue residueOf(String sql) {
    Residue residue = super.residueOf(sql);
    if (residue == Residue.NONE) {
      return residue;
    }
    String text = sql.toLowerCase(Locale.ROOT);
    if (text.contains("dblink_connect") || text.contains("setseed")) {
      return Residue.PERMANENT;
    }
    return text.contains("prepare") && PREPARE.matcher(text).find() ? Residue.STATEMENTS : residue;
  }

  @Override
  void reset(Residue residue) throws SQLException {
    if (residue == Residue.STATEMENTS || initPrepares) {
      // pgjdbc sees this go by, and prepares its own statements again.
      execute("DEALLOCATE ALL");
    }
    requireNonNull(script).execute();
    if (plansMayHoldState()) {
      execute("DISCARD PLANS");
    }
    if (takeNotifications.isPresent()) {
      takeNotifications.get().call();
    }
    if (!scriptHasInitSql) {
      runInitSql();
    }
  }

  /** Asked again now and then, since migrations run after a pool has started. */
  private boolean plansMayHoldState() throws SQLException {
    long now = System.nanoTime();
    if (now - catalogDueAt >= 0) {
      hasFoldedState = query(HAS_FOLDED_STATE) != null;
      catalogDueAt = now + CATALOG_NANOS;
    }
    return hasFoldedState;
  }

  @Override
  boolean restore(Attribute attribute) throws SQLException {
    if (attribute == Attribute.SCHEMA && !resetWanted) {
      try (PreparedStatement set =
          connection.prepareStatement("SELECT pg_catalog.set_config('search_path', ?, false)")) {
        set.setString(1, searchPath);
        set.execute();
      }
      return true;
    }
    // These are only settings, and changing one brings a reset.
    return resetWanted && (attribute == Attribute.SCHEMA || attribute == Attribute.CLIENT_INFO);
  }

  /** SQL can begin one in auto-commit mode, and so can the driver's own queries outside it. */
  @Override
  boolean mayBeInTransaction(Traces traces) throws SQLException {
    return transactionState.isPresent()
        ? !String.valueOf(transactionState.get().call()).equals("IDLE")
        : traces.ran || !connection.getAutoCommit();
  }

  @Override
  void rollBack() throws SQLException {
    if (connection.getAutoCommit()) {
      execute("ROLLBACK");
    } else {
      connection.rollback();
    }
  }

  @Override
  Duration idleTimeout() throws SQLException {
    String millis =
        query("SELECT setting FROM pg_catalog.pg_settings WHERE name = 'idle_session_timeout'");
    return Duration.ofMillis(millis == null ? 0 : Long.parseLong(millis));
  }
}
