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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A backend's last word ends the client that hears it. */
class DyingBackendTest {
  @ParameterizedTest
  @CsvSource({"current_setting('work_mem'), false", "enter(), true"})
  void aClientWhoseBackendDiesUnreviewedGoesOnOnlyIfItHasLostNothing(String call, boolean ends) {
    SharedPostgres.resetSchema();
    SharedPostgres.execute(
        "CREATE FUNCTION enter() RETURNS text LANGUAGE sql"
            + " AS $$ SELECT set_config('app.tenant', '7', false) $$");
    try (FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());
        TestHavuz havuz = new TestHavuz().database("app", relay.port(), "pool_size=1").start();
        WireClient client = havuz.client().connect();
        WireClient locker = SharedPostgres.direct().connect()) {
      locker.query("BEGIN; LOCK t").orThrow();
      client.send(query("SELECT " + call + " FROM t"));
      await()
          .until(
              () ->
                  !SharedPostgres.execute("SELECT FROM pg_locks WHERE NOT granted")
                      .rows()
                      .isEmpty());
      relay.holdRequests();
      locker.query("COMMIT").orThrow();
      client.readReply().orThrow();
      relay.cut();
      relay.release();

      Reply next = client.query("SELECT 1");

      assertThat(next.disconnected()).as("%s", next).isEqualTo(ends);
      assertThat(next.error().isPresent()).isEqualTo(ends);
    }
  }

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
