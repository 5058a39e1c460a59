package dev.havuz.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cancel request that reaches another process than the one that has its client. */
class PeeringTest {
  private static final int OWNER_ID = 0x0102;

  @AutoClose private final TestHavuz owner = new TestHavuz().setting("peer_id", OWNER_ID).start();
  @AutoClose private final TestHavuz other = new TestHavuz().setting("peer_id", 7);

  @ParameterizedTest
  @ValueSource(ints = {Frontend.PROTOCOL_3_0, Frontend.PROTOCOL_3_2})
  void itIsSentOn(int protocol) {
    other
        .peerLine(OWNER_ID, "host=" + owner.folder() + " port=" + owner.port() + " pool_size=1")
        .start();
    try (Gate gate = new Gate();
        WireClient client = owner.client().protocol(protocol).connect();
        WireClient sender = other.client().connect()) {
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();

      byte[] wrong = client.cancelKey().clone();
      wrong[0]++;
      IntStream.range(0, 4).parallel().forEach(i -> sender.cancel(client.pid(), wrong));
      assertThat(gate.hasWaiter()).isTrue();
      sender.cancel(client.pid(), client.cancelKey());

      assertThat(client.readReply().sqlState()).isEqualTo("57014");
    }
  }

  @Test
  void keysHavePgBouncersLayout() throws Exception {
    try (ServerSocket peer =
            new ServerSocket(0, 1, InetAddress.getAllByName(ThrowawayPostgres.HOST)[0]);
        WireClient client = owner.client().connect()) {
      peer.setSoTimeout(30_000);
      other.setting("server_tls_sslmode", "disable");
      other
          .peerLine(OWNER_ID, "host=" + ThrowawayPostgres.HOST + " port=" + peer.getLocalPort())
          .start();
      byte[] issued = ByteBuffer.allocate(8).putInt(client.pid()).put(client.cancelKey()).array();
      assertThat(List.of(issued[1], issued[2], (byte) (issued[7] & 3)))
          .containsExactly((byte) 2, (byte) 1, (byte) 3);

      try (WireClient sender = other.client().connect()) {
        CompletableFuture<?> sent =
            CompletableFuture.runAsync(() -> sender.cancel(client.pid(), client.cancelKey()));
        try (Socket forwarded = peer.accept()) {
          forwarded.setSoTimeout(30_000);
          issued[7]--;
          assertThat(forwarded.getInputStream().readNBytes(16)).endsWith(issued);
        }
        assertThat(sent).succeedsWithin(Duration.ofSeconds(30));
      }
    }
  }

  @Test
  void aRequestThatGoesInCirclesEnds() {
    try (FaultRelay circle = FaultRelay.to(other.start().port());
        WireClient client = owner.client().connect();
        WireClient sender = other.client().connect()) {
      other
          .peerLine(OWNER_ID, "host=" + ThrowawayPostgres.HOST + " port=" + circle.port())
          .reload();

      sender.cancel(client.pid(), client.cancelKey());

      assertThat(circle.accepted()).isEqualTo(3);
    }
  }
}
