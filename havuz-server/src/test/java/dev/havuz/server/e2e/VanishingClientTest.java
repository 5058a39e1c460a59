package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.begin;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Wherever a client breaks off, its work is undone and the only backend's place is free again. */
class VanishingClientTest {
  private static final String WRITE = "INSERT INTO t VALUES (4, 'four')";

  @AutoClose private final TestHavuz havuz = new TestHavuz().database("app", "pool_size=1");

  @ParameterizedTest
  @ValueSource(strings = {"session", "transaction"})
  void inATransaction(String mode) {
    assertRolledBack(mode, client -> client.query("BEGIN; " + WRITE).orThrow());
  }

  @ParameterizedTest
  @ValueSource(strings = {"session", "transaction"})
  void inAnUnsyncedPipeline(String mode) {
    assertRolledBack(
        mode,
        client -> {
          client.send(Frontend.extended(WRITE), Frontend.flush());
          skipTo('C', client);
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"session", "transaction"})
  void inCopy(String mode) {
    assertRolledBack(
        mode,
        client -> {
          client.send(Frontend.query("COPY t FROM STDIN"));
          skipTo('G', client);
          client.send(Frontend.copyData("4\tfour\n"));
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 2_000_000})
  void inTheMiddleOfAMessage(int sentBytes) {
    assertRolledBack(
        "transaction",
        client -> {
          client.query("BEGIN; " + WRITE).orThrow();
          client.send(
              Bytes.text("Q"),
              Bytes.int32(3_000_000),
              Bytes.text("COMMIT"),
              Bytes.repeat(" ", sentBytes));
        });
  }

  @Test
  void whileItsQueryRuns() {
    try (Gate gate = new Gate()) {
      assertRolledBack(
          "transaction",
          client -> {
            client.send(Frontend.query("BEGIN; " + WRITE + "; " + gate.query()));
            gate.awaitWaiter();
          });
    }
  }

  @Test
  void whileAPipelineOfLongQueriesRuns() {
    try (Gate gate = new Gate()) {
      String backend;
      try (WireClient client = havuz.setting("pool_mode", "session").start().client().connect()) {
        backend = Probes.backendOf(client);
        client.send(Frontend.query(gate.query()), Frontend.query(gate.query()));
        gate.awaitWaiter();
      }
      Probes.awaitGone(backend);
    }
  }

  @Test
  void whileItWaitsForABackend() {
    SharedPostgres.resetSchema();
    try (WireClient holder = havuz.start().client().connect()) {
      begin(holder);
      try (WireClient waiter = havuz.client().connect()) {
        waiter.send(Frontend.query(WRITE));
        awaitWaiting(havuz, "app", 1);
      }
      awaitWaiting(havuz, "app", 0);
      holder.query("COMMIT").orThrow();
      assertThat(holder.query("SELECT count(*) FROM t").value()).isEqualTo("3");
    }
  }

  private void assertRolledBack(String mode, Consumer<WireClient> work) {
    SharedPostgres.resetSchema();
    try (WireClient client = havuz.setting("pool_mode", mode).start().client().connect()) {
      work.accept(client);
    }
    try (WireClient next = havuz.client().connect()) {
      // The same key would wait for a transaction that is still open, and clash with a commit.
      assertThat(next.query(WRITE).orThrow().status()).isEqualTo('I');
    }
  }

  private static void skipTo(char type, WireClient client) {
    while (client.read().orElseThrow().type() != type) {
      // Only its arrival matters.
    }
  }
}
