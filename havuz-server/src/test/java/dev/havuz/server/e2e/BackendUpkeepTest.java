package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitGone;
import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.terminate;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a backend is reset, tested and replaced. */
class BackendUpkeepTest {
  @AutoClose private final FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());

  @AutoClose
  private final TestHavuz havuz = new TestHavuz().database("app", relay.port(), "pool_size=1");

  @BeforeEach
  void makeCounter() {
    SharedPostgres.resetSchema();
    SharedPostgres.execute("CREATE TABLE runs ()");
  }

  @Test
  void clientsThatComeOneAfterAnotherShareOneBackendThoughEachStatementIsLookedUp() {
    havuz.database("app", "pool_size=5").setting("max_batch_size", 1).start();
    Set<String> backends = new HashSet<>();
    for (int i = 0; i < 20; i++) {
      try (WireClient client = havuz.client().connect()) {
        backends.add(client.query("SELECT pg_backend_pid() AS new_name_" + i).value());
      }
    }
    assertThat(backends).hasSize(1);
  }

  @Test
  void aFenceThatFailsOnEveryNewBackendEndsItsClient() {
    String unlock = " EXECUTE ON FUNCTION pg_advisory_unlock_all() ";
    SharedPostgres.server().execute("app", "REVOKE" + unlock + "FROM PUBLIC");
    // This leaves something for the first fence to scrub.
    havuz
        .databaseLine("app", "host=127.0.0.1 port=" + relay.port() + " connect_query='SELECT 1'")
        .start();
    try {
      assertThat(Probes.refusal(havuz.client())).hasMessageContaining("pg_advisory_unlock_all");
      assertThat(relay.accepted()).isLessThan(5);
    } finally {
      SharedPostgres.server().execute("app", "GRANT" + unlock + "TO PUBLIC");
    }
  }

  @Test
  void anIdleBackendIsClosed() {
    havuz.setting("server_idle_timeout", 0.1).start();
    try (WireClient client = havuz.client().connect()) {
      String backend = backendOf(client);
      awaitGone(backend);
      assertThat(backendOf(client)).isNotEqualTo(backend);
    }
  }

  @Test
  void aLoginDoesNotUseUpABackendThatLivesForOneUse() {
    havuz.setting("server_lifetime", 0).start();
    try (WireClient client = havuz.client().connect()) {
      await().until(() -> havuz.poolCount("app", "sv_idle") == 1);
      String opened = havuz.admin("SHOW SERVERS").records().get(0).get("remote_pid");

      assertThat(backendOf(client)).isEqualTo(opened);
      assertThat(backendOf(client)).isNotEqualTo(opened);
    }
  }

  @Test
  void anOldBackendFinishesItsTransactionFirst() {
    havuz.setting("server_lifetime", 0.1).start();
    try (WireClient client = havuz.client().connect()) {
      String backend = begin(client);
      client.query("SELECT pg_sleep(0.2); INSERT INTO runs DEFAULT VALUES").orThrow();
      client.query("COMMIT").orThrow();

      assertThat(backendOf(client)).isNotEqualTo(backend);
      assertThat(runs()).isOne();
    }
  }

  @Test
  void aLifetimeOfZeroIsOneUse() {
    havuz.setting("server_lifetime", 0).start();
    try (WireClient client = havuz.client().connect()) {
      assertThat(List.of(backendOf(client), backendOf(client), backendOf(client)))
          .doesNotHaveDuplicates();
    }
  }

  @ParameterizedTest
  @CsvSource({"session, 0, 1", "transaction, 0, 0", "transaction, 1, 3"})
  void theResetQueryRunsAfterASessionOrAtEachRelease(String mode, int always, int expected) {
    havuz.setting("pool_mode", mode).start();
    try (WireClient client = havuz.client().connect()) {
      await().until(() -> havuz.poolCount("app", "sv_idle") == 1);
      havuz
          .setting("server_reset_query", "INSERT INTO runs DEFAULT VALUES")
          .setting("server_reset_query_always", always)
          .reload();
      backendOf(client);
      backendOf(client);
      begin(client);
    }
    await().until(() -> havuz.poolCount("app", "sv_idle") == 1);
    assertThat(runs()).isEqualTo(expected);
  }

  @Test
  void aBackendWhoseResetFailsIsClosed() {
    havuz.setting("pool_mode", "session").setting("server_reset_query", "SELECT 1/0").start();
    String backend;
    try (WireClient client = havuz.client().connect()) {
      backend = backendOf(client);
    }
    awaitGone(backend);
    assertServed(havuz.client());
  }

  @Test
  void theCheckRunsOnlyAfterItsDelay() {
    havuz.setting("server_check_query", "INSERT INTO runs DEFAULT VALUES").start();
    try (WireClient client = havuz.client().connect()) {
      backendOf(client);
      assertThat(runs()).isZero();
      havuz.setting("server_check_delay", 0).reload();
      backendOf(client);
      assertThat(runs()).isOne();
    }
  }

  @Test
  void aBackendThatFailsItsCheckIsReplacedUnseen() {
    havuz.start();
    try (WireClient client = havuz.client().connect()) {
      String backend = backendOf(client);
      havuz
          .setting("server_check_delay", 0)
          .setting("server_check_query", "SELECT 1 / (pg_backend_pid() - " + backend + ")")
          .reload();

      assertThat(backendOf(client)).isNotEqualTo(backend);
    }
  }

  @Test
  void aDeadBackendIsNeverLent() {
    havuz.database("app", "pool_size=1").start();
    try (WireClient client = havuz.client().connect()) {
      Set<String> dead = new HashSet<>();
      while (dead.size() < 5) {
        String backend = backendOf(client);
        assertThat(dead.add(backend)).isTrue();
        await().until(() -> havuz.poolCount("app", "sv_idle") == 1);
        terminate(backend);
      }
    }
  }

  @Test
  void aBackendThatDiesInATransactionTakesOnlyItsClient() {
    havuz.start();
    try (WireClient victim = havuz.client().connect();
        WireClient next = havuz.client().connect()) {
      String backend = begin(victim);
      next.send(Frontend.query("SELECT 1"));
      awaitWaiting(havuz, "app", 1);
      terminate(backend);

      assertThat(victim.readReply().sqlState()).isEqualTo("57P01");
      assertThat(next.readReply().value()).isEqualTo("1");
    }
  }

  @Test
  void aBackendWhoseCancelTimedOutIsNotLentAgain() {
    havuz.setting("cancel_wait_timeout", 0.1).start();
    try (Gate gate = new Gate();
        WireClient client = havuz.client().connect()) {
      String backend = backendOf(client);
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();
      relay.holdNewConnections();
      client.cancel();
      gate.open();
      assertThat(client.readReply().value()).isEqualTo("passed");

      awaitGone(backend);
    }
  }

  private static int runs() {
    return SharedPostgres.execute("TABLE runs").rows().size();
  }
}
