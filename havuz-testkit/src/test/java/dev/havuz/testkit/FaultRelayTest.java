package dev.havuz.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FaultRelayTest {
  private static final Duration A_WHILE = Duration.ofMillis(300);

  @AutoClose private static final ThrowawayPostgres POSTGRES = ThrowawayPostgres.start();

  @AutoClose private final FaultRelay relay = FaultRelay.to(POSTGRES.port());

  private final WireClient.Builder login = WireClient.tcp(relay.port()).user("postgres");

  @Test
  void fragmentsWithoutChangingTheBytes() {
    AtomicInteger pieces = new AtomicInteger();
    relay.fragmentRequests(() -> 1);
    relay.fragmentReplies(() -> Math.min(1, pieces.incrementAndGet()));
    try (WireClient client = login.connect()) {
      assertThat(client.query("SELECT repeat('x', 500)").value()).isEqualTo("x".repeat(500));
    }
    assertThat(pieces).hasValueGreaterThan(500);
    await().until(() -> relay.openConnections() == 0);
  }

  @Test
  void holdsTrafficUntilReleased() {
    try (WireClient client = login.connect()) {
      relay.hold();
      client.send(Frontend.query("SELECT 1"));
      client.assertStalls(A_WHILE, client::read);
      relay.release();
      assertThat(client.readReply().value()).isEqualTo("1");
    }
  }

  @Test
  void holdsOnlyNewConnections() {
    try (WireClient old = login.connect()) {
      relay.holdNewConnections();
      assertLoginStalls();
      assertThat(old.query("SELECT 1").value()).isEqualTo("1");
      await().until(() -> relay.accepted() == 2);
    }
  }

  @Test
  void delaysNewConnections() {
    relay.delayNewConnections(Duration.ofMinutes(1));
    assertLoginStalls();
  }

  private void assertLoginStalls() {
    assertThatThrownBy(login.timeout(A_WHILE)::connect)
        .hasCauseInstanceOf(SocketTimeoutException.class);
  }

  @Test
  void cutsPresentConnectionsAndAcceptsNewOnes() {
    try (WireClient client = login.connect()) {
      relay.cut();
      assertThat(client.read()).isEmpty();
    }
    try (WireClient client = login.connect()) {
      assertThat(client.query("SELECT 1").value()).isEqualTo("1");
    }
  }
}
