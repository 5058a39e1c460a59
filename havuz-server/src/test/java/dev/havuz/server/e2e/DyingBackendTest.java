package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.harness.Polling.await;
import static dev.havuz.testkit.wire.Frontend.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import org.junit.jupiter.api.Test;

/** A backend's last word ends the client that hears it. */
class DyingBackendTest {
  @Test
  void aLastWordRightBehindAnAnswerIsNotLeftInALivingClientsStream() {
    try (FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());
        TestHavuz havuz =
            new TestHavuz().database(SharedPostgres.DATABASE, relay.port(), "").start();
        Gate gate = new Gate();
        WireClient client = havuz.client().connect()) {
      String backend = begin(client);
      client.send(query(gate.query() + "; COMMIT"));
      gate.awaitWaiter();
      relay.hold();
      gate.open();
      String state = "SELECT state FROM pg_stat_activity WHERE pid = " + backend;
      await().until(() -> SharedPostgres.execute(state).value().equals("idle"));
      Probes.terminate(backend);
      relay.release();

      assertThat(client.readReply().value()).isEqualTo("passed");
      Reply next = client.query("SELECT 1");
      assertThat(next.error().isPresent()).as("%s", next).isEqualTo(next.disconnected());
    }
  }
}
