package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static dev.havuz.testkit.wire.Frontend.PROTOCOL_3_0;
import static dev.havuz.testkit.wire.Frontend.PROTOCOL_3_2;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CancelTest {
  private static final String QUERY_CANCELED = "57014";

  @AutoClose private final FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());

  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz()
          .database("app", relay.port(), "pool_size=1")
          .database("wide", "pool_size=2")
          .start();

  @AutoClose private final WireClient a = havuz.client().connect();
  @AutoClose private final WireClient b = havuz.client().connect();
  @AutoClose private final Gate gate = new Gate();

  @ParameterizedTest
  @ValueSource(ints = {PROTOCOL_3_0, PROTOCOL_3_2})
  void stopsARunningQuery(int protocol) {
    try (WireClient client = havuz.client().protocol(protocol).connect()) {
      runUpToGate(client, gate);
      client.cancel();
      assertThat(client.readReply().sqlState()).isEqualTo(QUERY_CANCELED);
      assertUsable(client);
      assertUsable(b);
    }
  }

  @Test
  void abortsATransactionAndSkipsToTheSync() {
    a.query("BEGIN").orThrow();
    a.send(extended(gate.query()), extended("SELECT 1"), sync());
    gate.awaitWaiter();
    a.cancel();
    Reply reply = a.readReply();
    assertThat(reply.types()).isEqualTo("12EZ");
    assertThat(reply.status()).isEqualTo('E');
  }

  @Test
  void sparesAnotherClientsQuery() {
    try (Gate other = new Gate();
        WireClient victim = havuz.client().database("wide").connect();
        WireClient bystander = havuz.client().database("wide").connect()) {
      runUpToGate(bystander, gate);
      runUpToGate(victim, other);
      victim.cancel();
      assertThat(victim.readReply().sqlState()).isEqualTo(QUERY_CANCELED);
      assertPasses(bystander);
    }
  }

  @Test
  void fromAnIdleClientSparesTheNextUserOfItsBackend() {
    assertUsable(a);
    runUpToGate(b, gate);
    int connections = relay.accepted();
    a.cancel();
    assertPasses(b);
    assertThat(relay.accepted()).as("connections to the server").isEqualTo(connections);
    assertUsable(a);
  }

  @Test
  void withAWrongKeyOrPidDoesNothing() {
    runUpToGate(a, gate);
    int connections = relay.accepted();
    byte[] wrong = a.cancelKey();
    wrong[wrong.length - 1] ^= 1;
    a.cancel(a.pid(), wrong);
    a.cancel(a.pid(), b.cancelKey());
    a.cancel(b.pid(), a.cancelKey());
    a.cancel(a.pid(), Arrays.copyOf(a.cancelKey(), 32));
    assertPasses(a);
    assertThat(relay.accepted()).as("connections to the server").isEqualTo(connections);
  }

  @Test
  void needsTheWholeOfALongKey() {
    try (WireClient client = havuz.client().protocol(PROTOCOL_3_2).connect()) {
      assertThat(client.cancelKey()).hasSizeGreaterThan(4);
      runUpToGate(client, gate);
      client.cancel(client.pid(), Arrays.copyOf(client.cancelKey(), 4));
      assertPasses(client);
    }
  }

  @Test
  void aQueuedQueryNeverRuns() {
    SharedPostgres.resetSchema();
    runUpToGate(b, gate);
    cancelQueued(query("DELETE FROM t"));
    cancelQueued(extended("DELETE FROM t"), extended("DELETE FROM t"), sync());
    assertPasses(b);
    assertThat(a.query("SELECT count(*) FROM t").value()).isEqualTo("3");
  }

  @Test
  void aQueuedParseMakesNoStatement() {
    runUpToGate(b, gate);
    cancelQueued(parse("s", "SELECT 1"), sync());
    assertPasses(b);
    assertThat(a.request(parse("s", "SELECT 2"), run("s"), sync()).value()).isEqualTo("2");
  }

  @Test
  void aQueuedRequestIsSkippedUpToASyncThatComesLater() {
    runUpToGate(b, gate);
    a.send(extended("SELECT 1"), flush());
    awaitQueued();
    a.cancel();
    assertThat(a.read().orElseThrow().fields()).containsEntry('C', QUERY_CANCELED);
    assertPasses(b);
    assertThat(a.request(extended("SELECT 2"), sync()).types()).isEqualTo("Z");
    assertUsable(a);
  }

  @Test
  void theBatchBehindACancelledOneStillRuns() {
    runUpToGate(b, gate);
    cancelQueued(extended("SELECT 1"), sync(), extended("SELECT 2"), sync());
    assertPasses(b);
    assertThat(a.readReply().value()).isEqualTo("2");
  }

  @Test
  void aBackendIsNotLentWhileACancelIsOnItsWay() {
    try (Gate first = new Gate()) {
      runUpToGate(a, first);
      int connections = relay.accepted();
      relay.holdNewConnections();
      CompletableFuture<Void> cancel = CompletableFuture.runAsync(a::cancel);
      await().until(() -> relay.accepted() > connections);

      b.send(query(gate.query()));
      first.open();
      await().during(Duration.ofMillis(300)).until(() -> !first.hasWaiter() && !gate.hasWaiter());
      relay.release();
      cancel.join();

      assertThat(a.readReply().value()).isEqualTo("passed");
      gate.awaitWaiter();
      assertPasses(b);
    }
  }

  @Test
  void aStormOfCancelsNeverReachesABystander() {
    CompletableFuture<Void> storm =
        CompletableFuture.runAsync(
            () -> {
              for (int i = 0; i < 50; i++) {
                a.send(query("SELECT pg_sleep(0.001)"));
                a.cancel();
                assertThat(a.readReply().sqlState()).isIn("00000", QUERY_CANCELED);
              }
            });
    while (!storm.isDone()) {
      assertThat(b.query("SELECT 1 FROM pg_sleep(0.002)").value()).isEqualTo("1");
    }
    storm.join();
  }

  private void cancelQueued(Bytes... request) {
    a.send(request);
    awaitQueued();
    a.cancel();
    Reply reply = a.readReply();
    assertThat(reply.types()).isEqualTo("EZ");
    assertThat(reply.sqlState()).isEqualTo(QUERY_CANCELED);
    assertThat(reply.status()).isEqualTo('I');
  }

  private void awaitQueued() {
    await().until(() -> havuz.poolCount("app", "cl_waiting") == 1);
  }

  private void assertPasses(WireClient client) {
    gate.open();
    assertThat(client.readReply().value()).isEqualTo("passed");
  }

  private static void runUpToGate(WireClient client, Gate gate) {
    client.send(query(gate.query()));
    gate.awaitWaiter();
  }

  private static void assertUsable(WireClient client) {
    assertThat(client.query("SELECT 1").value()).isEqualTo("1");
  }
}
