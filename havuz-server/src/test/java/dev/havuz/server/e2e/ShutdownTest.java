package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.awaitGone;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.errorOf;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.io.UncheckedIOException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What each kind of SHUTDOWN waits for. */
class ShutdownTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().start();
  @AutoClose private final WireClient client = havuz.client().connect();

  @AutoClose
  private final WireClient console =
      havuz.client().user(TestHavuz.ADMIN).database("pgbouncer").connect();

  @BeforeEach
  void openTransaction() {
    SharedPostgres.resetSchema();
    client.query("BEGIN; DELETE FROM t").orThrow();
  }

  @Test
  void atOnceEndsEvenARunningQuery() {
    try (Gate gate = new Gate()) {
      String backend = backendOf(client);
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();
      assertThat(console.query("SHUTDOWN").tags()).containsExactly("SHUTDOWN");
      havuz.awaitStop();

      assertThat(client.readReply().sqlState()).isEqualTo("57P01");
      awaitGone(backend);
      assertThat(rowsLeft()).isEqualTo(3);
    }
  }

  @Test
  void waitForServersLetsTransactionsCommit() {
    shutDown("WAIT_FOR_SERVERS");
    client.query("COMMIT").orThrow();
    havuz.awaitStop();

    assertThat(client.readReply().sqlState()).isEqualTo("57P01");
    assertThat(rowsLeft()).isZero();
  }

  @Test
  void waitForServersTurnsAwayNewWorkAndKeepsTheConsoleOnTheUnixSocket() {
    try (WireClient idle = havuz.client().connect()) {
      shutDown("WAIT_FOR_SERVERS");

      assertThat(errorOf(idle.query("SELECT 1"))).isEqualTo("server shutting down");
      try (WireClient local =
          WireClient.unix(havuz.folder(), havuz.port())
              .user("pgbouncer")
              .database("pgbouncer")
              .connect()) {
        assertThat(local.query("SHOW STATE").records())
            .contains(Map.of("key", "paused", "value", "yes"));
      }
    }
  }

  @Test
  void resumeCannotCallOffAShutdown() {
    shutDown("WAIT_FOR_SERVERS");
    assertThat(errorOf(console.query("RESUME"))).isEqualTo("pooler is shutting down");
    client.query("COMMIT").orThrow();

    havuz.awaitStop();
  }

  @Test
  void waitForClientsServesThemUntilTheyLeave() {
    shutDown("WAIT_FOR_CLIENTS");
    client.query("COMMIT").orThrow();
    assertThat(client.query("SELECT 1").value()).isEqualTo("1");
    client.close();
    havuz.awaitStop();

    assertThat(console.readReply().sqlState()).isEqualTo("57P01");
  }

  @Test
  void aSecondRequestEndsTheWait() {
    shutDown("WAIT_FOR_CLIENTS");
    console.query("SHUTDOWN WAIT_FOR_CLIENTS").orThrow();
    havuz.awaitStop();

    assertThat(rowsLeft()).isEqualTo(3);
  }

  /** Returns once nothing listens any more. */
  private void shutDown(String how) {
    console.query("SHUTDOWN " + how).orThrow();
    await()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> havuz.client().open().close())
                    .isInstanceOf(UncheckedIOException.class));
  }

  private static int rowsLeft() {
    return SharedPostgres.execute("TABLE t").rows().size();
  }
}
