package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.errorOf;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.PacketLoss;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Packets that are dropped, so that no close and no reset ever comes. */
@EnabledOnOs(OS.LINUX)
class SilentNetworkTest {
  private static final String SILENT = "server conn crashed? (the network went silent)";

  @AutoClose private final FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());

  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz()
          .database("app", relay.port(), "pool_size=3")
          .setting("tcp_keepidle", 1)
          .setting("tcp_keepintvl", 1)
          .setting("tcp_keepcnt", 1)
          .start();

  @Test
  void transactionsAreToldAndIdleClientsKeepTheirState() {
    try (WireClient idle = havuz.client().connect();
        WireClient sending = havuz.client().connect();
        WireClient waiting = havuz.client().connect()) {
      begin(sending);
      begin(waiting);
      idle.query("SET work_mem = '7MB'").orThrow();
      await().until(() -> havuz.poolCount("app", "sv_active") == 2);

      PacketLoss loss = PacketLoss.atServer(relay.port());
      try (loss) {
        assertThat(errorOf(sending.query("SELECT 1"))).isEqualTo(SILENT);
        assertThat(errorOf(waiting.readReply())).isEqualTo(SILENT);
        await().until(() -> havuz.admin("SHOW SERVERS").rows().isEmpty());
        idle.send(Frontend.query("SHOW work_mem"));
        awaitWaiting(havuz, "app", 1);
      }

      assertThat(idle.readReply().value()).isEqualTo("7MB");
    }
  }

  @Test
  void clientsThatFallSilentGiveTheirBackendsUp() {
    try (WireClient idle = havuz.client().connect();
        WireClient answered = havuz.client().connect()) {
      String transactions =
          "SELECT FROM pg_stat_activity WHERE xact_start IS NOT NULL AND pid IN (%s, %s)"
              .formatted(begin(idle), begin(answered));

      PacketLoss loss = PacketLoss.atClientsOf(havuz.port());
      try (loss) {
        answered.send(Frontend.query("SELECT 1"));
        await().until(() -> SharedPostgres.execute(transactions).rows().isEmpty());
      }
    }
  }

  @Test
  void aClientThatMerelyDoesNotReadIsNotSilent() {
    try (WireClient slow = havuz.client().connect()) {
      slow.send(Frontend.query("SELECT repeat('x', 10000) FROM generate_series(1, 3000)"));

      await().during(Duration.ofSeconds(4)).until(() -> havuz.poolCount("app", "sv_active") == 1);
      assertThat(slow.readReply().tags()).containsExactly("SELECT 3000");
    }
  }

  @Test
  void behindAProxyThatStallsQueryTimeoutEndsTheWait() {
    try (WireClient client = havuz.client().connect()) {
      begin(client);
      relay.hold();
      havuz.admin("SET query_timeout = 0.3").orThrow();

      assertThat(errorOf(client.query("SELECT 1"))).isEqualTo("query timeout");
      havuz.admin("SET query_timeout = 0").orThrow();
      relay.release();
      assertServed(havuz.client());
    }
  }
}
