package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How long a client holds a backend, and where that is chosen. */
class PoolModeTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().setting("default_pool_size", 1);

  @ParameterizedTest
  @CsvSource({
    "session,,, session", "transaction,,, transaction", "statement,,, statement",
    "statement, session,, session", "session, transaction,, transaction",
        "session, statement,, statement",
    "transaction, statement, session, session", "session, session, transaction, transaction",
        "session,, statement, statement"
  })
  void theUserOverridesTheDatabaseWhichOverridesTheDefault(
      String global, String byDatabase, String byUser, String expected) {
    havuz
        .setting("pool_mode", global)
        .database("app", option(byDatabase))
        .userLine("app", option(byUser))
        .start();
    try (WireClient client = havuz.client().connect()) {
      backendOf(client);
      await()
          .until(() -> havuz.poolCount("app", "sv_active") == (expected.equals("session") ? 1 : 0));

      assertThat(havuz.admin("SHOW POOLS").records())
          .anyMatch(
              pool -> "app".equals(pool.get("database")) && expected.equals(pool.get("pool_mode")));
      assertThat(client.query("BEGIN").disconnected()).isEqualTo(expected.equals("statement"));
    }
  }

  @Test
  void aSessionKeepsItsBackendAndLeavesNothingOnIt() {
    havuz.setting("pool_mode", "session").start();
    try (WireClient first = havuz.client().connect();
        WireClient second = havuz.client().connect()) {
      first
          .query("CREATE TEMP TABLE mine (); PREPARE p AS SELECT 1; SET work_mem = '77MB'")
          .orThrow();
      String backend = backendOf(first);
      second.send(Frontend.query("SELECT pg_backend_pid()"));
      awaitWaiting(havuz, "app", 1);
      first.query("TABLE mine; EXECUTE p").orThrow();
      first.send(Frontend.terminate());

      assertThat(second.readReply().value()).isEqualTo(backend);
      assertThat(second.query("TABLE mine").sqlState()).isEqualTo("42P01");
      assertThat(second.query("EXECUTE p").sqlState()).isEqualTo("26000");
      assertThat(second.query("SHOW work_mem").value()).isEqualTo("4MB");
    }
  }

  @Test
  void statementModeRollsBackTheTransactionThatItRefuses() {
    SharedPostgres.resetSchema();
    havuz.setting("pool_mode", "statement").start();
    try (WireClient offender = havuz.client().connect();
        WireClient other = havuz.client().connect()) {
      assertThat(offender.query("BEGIN; DELETE FROM t").sqlState()).isEqualTo("08P01");
      assertThat(other.query("SELECT count(*) FROM t").value()).isEqualTo("3");
    }
  }

  private static String option(String mode) {
    return mode == null ? "" : "pool_mode=" + mode;
  }
}
