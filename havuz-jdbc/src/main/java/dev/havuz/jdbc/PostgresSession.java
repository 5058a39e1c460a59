package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.havuz.jdbc.Fence.Step;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resets PostgreSQL's session in one round trip or none, and keeps the driver's statements. */
final class PostgresSession extends Session {
  /** DISCARD ALL without DEALLOCATE and DISCARD PLANS. A left-over time limit goes first. */
  private static final List<Step> SCRUB =
      Stream.of(
              "RESET ALL",
              "SET SESSION AUTHORIZATION DEFAULT",
              "RESET ROLE",
              "CLOSE ALL",
              "UNLISTEN *",
              "DISCARD TEMP",
              "DISCARD SEQUENCES")
          .map(Step::new)
          .toList();

  /** A seed cannot be taken back, only replaced: here by a keyed hash of the time. */
  private static final String LOCKS_AND_SEED =
      "SELECT pg_catalog.pg_advisory_unlock_all(), pg_catalog.setseed("
          + "pg_catalog.hashfloat8extended(pg_catalog.date_part('epoch',"
          + " pg_catalog.clock_timestamp()), ?::int8) / 9.3e18::float8)";

  private static final SecureRandom KEYS = new SecureRandom();
  private static final String QUOTE = "$havuz$";

  private final HavuzConfig config;
  private final Optional<Pgjdbc> driver;
  final Hazards hazards = new Hazards(this);
  private Optional<DeferredReset> deferred = Optional.empty();
  private String searchPath = "";
  private @Nullable PreparedStatement script;
  private boolean scriptHasInitSql;
  private boolean initPrepares;

  PostgresSession(Connection connection, HavuzConfig config) throws SQLException {
    super(connection, config);
    this.config = config;
    driver = Pgjdbc.of(connection);
  }

  @Override
  void initialize() throws SQLException {
    if (resetWanted) {
      try {
        prepareReset();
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
  private void prepareReset() throws SQLException {
    // What the driver and the pool's configuration have set.
    Map<String, String> settings =
        pairs(
            "SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.pg_settings"
                + " WHERE source = 'session' AND name NOT IN"
                + " ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')");
    List<String> values = new ArrayList<>(List.of(Long.toString(KEYS.nextLong())));
    settings.forEach((name, value) -> values.addAll(List.of(name, value)));
    List<Step> steps = new ArrayList<>(SCRUB);
    steps.add(
        new Step(
            LOCKS_AND_SEED + ", pg_catalog.set_config(?, ?, false)".repeat(settings.size()),
            values));
    hazards.clear();
    prepareWithInitSql(steps);
    // With readOnlyMode=always the driver switches that setting along with auto-commit.
    if (driver.isPresent()
        && config.isDeferReset()
        && (initSql == null || scriptHasInitSql)
        && !settings.containsKey("default_transaction_read_only")) {
      deferred = DeferredReset.of(driver.get(), steps, config);
    }
    finishReset();
  }

  /** Adds the init SQL to the steps, if it can be one. */
  private void prepareWithInitSql(List<Step> steps) throws SQLException {
    initPrepares = initSql != null && residueOf(initSql).compareTo(Residue.STATEMENTS) >= 0;
    if (initSql != null
        && !initPrepares
        && !hazards.touchInitSql()
        && !initSql.contains("$havuz")) {
      // In a DO block, because pgjdbc drops its statements when it sees search_path being SET.
      String block = "DO $havuz_do$BEGIN EXECUTE %s%s\n%s; END$havuz_do$";
      steps.add(new Step(block.formatted(QUOTE, initSql, QUOTE)));
      try {
        prepare(steps);
        scriptHasInitSql = true;
        return;
      } catch (SQLException e) {
        // Such as a COMMIT, which cannot run there. It gets a round trip of its own.
        steps.remove(steps.size() - 1);
      }
    }
    prepare(steps);
  }

  private void prepare(List<Step> steps) throws SQLException {
    script = connection.prepareStatement(steps.stream().map(Step::sql).collect(joining("; ")));
    int index = 1;
    for (Step step : steps) {
      for (String value : step.values()) {
        script.setString(index++, value);
      }
    }
    script.execute();
  }

  @Override
  boolean resets() {
    return resetWanted;
  }

  @Override
  Residue residueOf(String sql) {
    return super.residueOf(sql) == Residue.NONE ? Residue.NONE : PostgresWords.residueOf(sql);
  }

  @Override
  boolean deferReset() throws SQLException {
    if (deferred.isEmpty()
        || !config.isDeferReset()
        || !hazards.areNone()
        || !deferred.get().defer()) {
      return false;
    }
    driver.orElseThrow().dropNotifications();
    return true;
  }

  @Override
  @Nullable Wire wire() {
    return deferred.isEmpty() ? null : deferred.get().wire;
  }

  @Override
  void reset(Residue residue) throws SQLException {
    if (residue == Residue.STATEMENTS || initPrepares) {
      // pgjdbc sees this go by, and prepares its own statements again.
      execute("DEALLOCATE ALL");
    }
    requireNonNull(script).execute();
    finishReset();
    if (!scriptHasInitSql) {
      runInitSql();
    }
  }

  private void finishReset() throws SQLException {
    hazards.clear();
    if (driver.isPresent()) {
      driver.get().dropNotifications();
    }
    if (deferred.isPresent()) {
      deferred.get().restart();
    }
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

  @Override
  boolean mayBeCopying() throws SQLException {
    return driver.isEmpty() || driver.get().mayBeCopying();
  }

  @Override
  boolean hasLiveLargeObjects() {
    return true;
  }

  /** SQL can begin one in auto-commit mode, and so can the driver's own queries outside it. */
  @Override
  boolean mayBeInTransaction(Traces traces) throws SQLException {
    return driver.isPresent()
        ? driver.get().isInTransaction()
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
