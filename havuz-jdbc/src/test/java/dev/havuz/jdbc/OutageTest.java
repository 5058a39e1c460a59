package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.ThrowawayPostgres;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that die, fall silent or refuse. */
class OutageTest extends PoolFixture {
  private static final String PID = "SELECT pg_backend_pid()";

  private Backend lastLent;

  @BeforeEach
  void connect() {
    Postgres.use(pool);
  }

  private static void terminate(String pid) {
    Postgres.SERVER.execute("SELECT pg_terminate_backend(" + pid + ")");
    Postgres.awaitEnd(pid);
  }

  /** After this the pool checks the connection, whether or not it can see into its socket. */
  private void outlastTrust() {
    Backend backend = lastLent;
    until(() -> backend.needsCheck(System.nanoTime()));
  }

  private String pidOfALoan() throws SQLException {
    try (ConnectionHandle handle = (ConnectionHandle) pool.getConnection()) {
      lastLent = handle.backend;
      return value(handle, PID);
    }
  }

  @Test
  void oneBrokenConnectionHasTheOthersChecked() throws Exception {
    pool.setMaximumPoolSize(2);
    List<String> pids = new ArrayList<>();
    borrow(
        first -> {
          pids.add(value(first, PID));
          pids.add(ask(PID));
          pids.forEach(OutageTest::terminate);
          assertThatThrownBy(() -> value(first, PID)).isInstanceOf(SQLException.class);
        });
    borrow(
        first ->
            assertThat(List.of(value(first, PID), ask(PID))).doesNotContainAnyElementsOf(pids));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "SELECT 2"})
  void aConnectionThatDiedIdleIsNotLent(String testQuery) throws Exception {
    pool.setConnectionTestQuery(testQuery);
    String pid = pidOfALoan();
    terminate(pid);
    outlastTrust();
    assertThat(ask(PID)).isNotEqualTo(pid);
  }

  /** Ending a backend and seeing it gone takes two logins, and so more than a tenth of a ms. */
  @Test
  void aConnectionThatTheServerHasJustEndedIsNotLent() throws Exception {
    for (int i = 0; i < 10; i++) {
      String pid = ask(PID);
      terminate(pid);
      assertThat(ask(PID)).isNotEqualTo(pid);
    }
  }

  @Test
  void aDeferredResetThatFailsIsTheLast() throws Exception {
    Postgres.SERVER.execute("CREATE TABLE divisor AS SELECT 1 AS n");
    pool.setConnectionInitSql("SELECT 1 / n FROM divisor");
    try (ConnectionHandle handle = (ConnectionHandle) pool.getConnection()) {
      Postgres.SERVER.execute("UPDATE divisor SET n = 0");
      assertThat(handle.backend.session.wire().defer()).isTrue();
      assertThatThrownBy(() -> value(handle, PID)).hasStackTraceContaining("nothing was run");
      Postgres.SERVER.execute("UPDATE divisor SET n = 1");
    }
    assertThat(pool.isDeferReset()).isFalse();
    assertThat(logged("deferred reset failed")).hasSize(1);
    assertThat(ask("SELECT 1")).isEqualTo("1");
  }

  @Test
  void aKeepaliveReplacesADeadConnectionUnasked() throws Exception {
    pool.setKeepaliveTime(1);
    pool.addDataSourceProperty("ApplicationName", "kept");
    terminate(ask(PID));
    until(
        () ->
            Postgres.value("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'kept'")
                .equals("1"));
  }

  @Test
  void aConnectionIsRetiredBeforeTheServersIdleTimeout() throws Exception {
    assumeTrue(Postgres.SERVER.majorVersion() >= 14);
    pool.setConnectionInitSql("SET idle_session_timeout = '2s'; SET application_name = brief");
    String pid = ask(PID);
    // Nothing else would open another: the pool does not notice the server's closing.
    until(
        () ->
            !Postgres.SERVER
                .execute(
                    "SELECT FROM pg_stat_activity WHERE application_name = 'brief' AND pid <> "
                        + pid)
                .isEmpty());
  }

  @Test
  void aResetThatHangsCostsOnlyItsConnection() throws Exception {
    try (FaultRelay relay = FaultRelay.to(Postgres.SERVER.port())) {
      pool.setJdbcUrl(Postgres.url(relay.port(), "postgres"));
      borrow(
          connection -> {
            run(connection, "SET app.tenant = 'acme'", "LISTEN news");
            pool.setValidationTimeout(50);
            relay.hold();
          });
      until(() -> !logged("replacing").isEmpty());
      pool.setValidationTimeout(30_000);
      relay.release();
      assertThat(ask("SELECT current_setting('app.tenant', true)")).isNull();
    }
  }

  @Test
  void waitersOutlastARestartAndATimeoutNamesItsCause() throws Exception {
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      pool.setJdbcUrl(Postgres.url(server.port(), "postgres"));
      pidOfALoan();
      server.stop();
      outlastTrust();
      Future<String> patient = threads.submit(() -> ask("SELECT 1"));
      until(
          () ->
              !logged("cannot connect").isEmpty() && figures().getThreadsAwaitingConnection() == 1);
      pool.setConnectionTimeout(20);
      assertThatThrownBy(pool::getConnection)
          .hasMessageContaining("the last attempt to connect failed")
          .hasCauseInstanceOf(SQLException.class);
      server.restart();
      assertThat(patient.get()).isEqualTo("1");
    }
  }

  @Test
  void theStartFailsAtOnceAndMayBeTriedAgain() throws Exception {
    pool.setUsername("latecomer");
    assertThatThrownBy(pool::getConnection).hasMessageContaining("latecomer");
    assertThat(pool.isRunning()).isFalse();
    Postgres.SERVER.execute("CREATE ROLE latecomer LOGIN");
    assertThat(ask("SELECT current_user")).isEqualTo("latecomer");
  }

  @Test
  void aLastingRefusalDoesNotWaitForTheTimeout() {
    pool.setInitializationFailTimeout(-1);
    pool.setConnectionTimeout(0);
    pool.setConnectionInitSql("SELECT no_such_thing");
    assertThatThrownBy(pool::getConnection)
        .hasMessageContaining("no_such_thing")
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("42703"));
    assertThat(pool.isRunning()).isTrue();
  }
}
