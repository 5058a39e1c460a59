package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.harness.Polling.await;
import static dev.havuz.testkit.wire.Frontend.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The pid that a client is given at login works with the server's signalling functions. */
class LoginPidTest {
  private static final String APP = SharedPostgres.DATABASE;
  private static final String CANCEL = "SELECT pg_cancel_backend($1)";
  private static final String TERMINATE = "SELECT pg_terminate_backend($1)";

  /** Linux hands out no pid above this. */
  private static final int MAX_REAL_PID = 1 << 22;

  @ParameterizedTest
  @EnumSource
  void signalsReachOnlyTheirTargetEvenWhenThePoolIsFull(Protocol protocol) {
    try (TestHavuz havuz = new TestHavuz().database(APP, "pool_size=1").start();
        Gate gate = new Gate();
        WireClient caller = havuz.client().connect();
        WireClient running = havuz.client().connect();
        WireClient queued = havuz.client().connect();
        WireClient idle = havuz.client().connect()) {
      protocol.prepare(caller, CANCEL);
      protocol.prepare(caller, TERMINATE);
      running.send(query(gate.query()));
      gate.awaitWaiter();
      queued.send(query(gate.query()));
      awaitWaiting(havuz, APP, 1);

      Reply canceled = caller.request(protocol.request(CANCEL, queued.pid()));
      assertThat(canceled.value()).isEqualTo("t");
      assertThat(canceled.types()).endsWith(protocol == Protocol.FIRST_ROW ? "TDsZ" : "TDCZ");
      assertThat(queued.readReply().sqlState()).isEqualTo("57014");
      assertThat(caller.request(protocol.request(TERMINATE, idle.pid())).value()).isEqualTo("t");
      assertTerminated(idle);
      assertThat(gate.hasWaiter()).isTrue();
      assertThat(caller.request(protocol.request(CANCEL, running.pid())).value()).isEqualTo("t");
      assertThat(running.readReply().sqlState()).isEqualTo("57014");
      assertThat(running.pid()).isGreaterThan(MAX_REAL_PID);
    }
  }

  @ParameterizedTest
  @EnumSource
  void signalsWorkInATransaction(Protocol protocol) {
    try (TestHavuz havuz = new TestHavuz().start();
        Gate gate = new Gate();
        WireClient caller = havuz.client().connect();
        WireClient target = havuz.client().connect()) {
      protocol.prepare(caller, CANCEL);
      protocol.prepare(caller, TERMINATE);
      begin(caller);
      target.send(query(gate.query()));
      gate.awaitWaiter();

      Reply canceled = caller.request(protocol.request(CANCEL, target.pid()));
      assertThat(canceled.value()).isEqualTo("t");
      assertThat(canceled.types())
          .endsWith(protocol == Protocol.FIRST_ROW ? "TDsZ" : "TDCZ")
          .doesNotContain("N");
      assertThat(target.readReply().sqlState()).isEqualTo("57014");

      target.send(query(gate.query()));
      gate.awaitWaiter();
      assertThat(caller.request(protocol.request(TERMINATE, target.pid())).value()).isEqualTo("t");
      assertTerminated(target);
      await().until(() -> !gate.hasWaiter());
      assertThat(caller.request(protocol.request(CANCEL, target.pid())).value()).isEqualTo("f");
    }
  }

  @Test
  void aSlowCancelDoesNotHitTheTargetsNextRequest() {
    try (FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());
        TestHavuz havuz = new TestHavuz().database(APP, relay.port(), "").start();
        Gate first = new Gate();
        WireClient caller = havuz.client().connect();
        WireClient target = havuz.client().connect()) {
      target.send(query(first.query()));
      first.awaitWaiter();
      int connections = relay.accepted();
      relay.delayNewConnections(Duration.ofMillis(300));
      caller.request(Protocol.SIMPLE.request(CANCEL, target.pid())).orThrow();
      await().until(() -> relay.accepted() > connections);
      first.open();
      target.readReply();

      assertThat(target.query("SELECT pg_sleep(0.5)").sqlState()).isEqualTo("00000");
    }
  }

  @Test
  void aCancelIsNeverTakenForATermination() {
    try (TestHavuz havuz = new TestHavuz().start();
        WireClient caller = havuz.client().connect();
        WireClient target = havuz.client().connect()) {
      String sql =
          "SELECT CASE WHEN true THEN pg_cancel_backend($1) ELSE pg_terminate_backend($1) END";
      caller.request(Protocol.SIMPLE.request(sql, target.pid())).orThrow();

      assertThat(target.query("SELECT 1").value()).isEqualTo("1");
    }
  }

  @Test
  void anotherUserOrRoleCannotSignal() {
    SharedPostgres.server().execute("CREATE USER outsider");
    try (TestHavuz havuz = new TestHavuz().password("outsider", "").start();
        WireClient outsider = havuz.client().user("outsider").connect();
        WireClient demoted = havuz.client().connect();
        WireClient target = havuz.client().connect()) {
      demoted.query("SET ROLE " + SharedPostgres.OTHER_ROLE).orThrow();
      for (WireClient caller : List.of(outsider, demoted)) {
        Bytes call = Protocol.SIMPLE.request(TERMINATE, target.pid());
        assertThat(caller.request(call).value()).isEqualTo("f");
        begin(caller);
        assertThat(caller.request(call).value()).isEqualTo("f");
      }
      assertThat(target.query("SELECT 1").value()).isEqualTo("1");
    }
  }

  private static void assertTerminated(WireClient client) {
    Reply last = client.readReply();
    assertThat(last.sqlState()).isEqualTo("57P01");
    assertThat(last.disconnected()).isTrue();
  }
}
