package dev.havuz.server.e2e;

import static dev.havuz.testkit.wire.Frontend.PROTOCOL_3_0;
import static dev.havuz.testkit.wire.Frontend.PROTOCOL_3_2;
import static dev.havuz.testkit.wire.Frontend.gssEncRequest;
import static dev.havuz.testkit.wire.Frontend.sslRequest;
import static dev.havuz.testkit.wire.Frontend.startup;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.BodyReader;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProtocolVersionTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().start();

  @Test
  void version30GetsAKeyOfFourBytes() {
    try (WireClient client = havuz.client().connect()) {
      assertThat(client.greeting().types()).matches("RS+KZ");
      assertThat(client.cancelKey()).hasSize(4);
      assertThat(client.pid()).isPositive();
    }
  }

  @Test
  void version32IsSpokenWhateverTheServerSpeaks() {
    for (String pool : List.of("cold", "warm")) {
      try (WireClient client = havuz.client().protocol(PROTOCOL_3_2).connect()) {
        assertThat(client.greeting().types()).as(pool).matches("RS+KZ");
        assertThat(client.cancelKey()).hasSizeBetween(5, 256);
        assertThat(client.query("SELECT 1").value()).isEqualTo("1");
      }
    }
  }

  @Test
  void aNewerMinorVersionIsNegotiatedDownOnce() {
    for (String pool : List.of("cold", "warm")) {
      try (WireClient client = havuz.client().protocol(PROTOCOL_3_2 + 5).connect()) {
        assertThat(client.greeting().types()).as(pool).matches("vRS+KZ");
        BodyReader negotiation = client.greeting().messages().get(0).body();
        assertThat(negotiation.int32()).isEqualTo(PROTOCOL_3_2);
        assertThat(negotiation.int32()).isZero();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {PROTOCOL_3_0, PROTOCOL_3_2})
  void unknownProtocolOptionsAreListed(int protocol) {
    try (WireClient client = havuz.client().protocol(protocol).parameter("_pq_.x", "1").connect()) {
      assertThat(client.greeting().types()).matches("vRS+KZ");
      BodyReader negotiation = client.greeting().messages().get(0).body();
      assertThat(negotiation.int32()).isEqualTo(protocol);
      assertThat(negotiation.int32()).isOne();
      assertThat(negotiation.cstring()).isEqualTo("_pq_.x");
    }
  }

  @Test
  void anotherMajorVersionIsRefused() {
    try (WireClient client = havuz.client().protocol(4 << 16).attempt()) {
      assertThat(client.greeting().sqlState()).isEqualTo("0A000");
      assertThat(client.greeting().disconnected()).isTrue();
    }
  }

  @Test
  void declinedEncryptionRequestsMayComeInEitherOrder() {
    Bytes startup = startup(PROTOCOL_3_0, Map.of("user", SharedPostgres.USER));
    for (List<Bytes> requests :
        List.of(List.of(gssEncRequest(), sslRequest()), List.of(sslRequest(), gssEncRequest()))) {
      try (WireClient client = havuz.client().open()) {
        for (Bytes request : requests) {
          client.send(request);
          assertThat(client.readByte()).isEqualTo('N');
        }
        assertThat(client.request(startup).orThrow().status()).isEqualTo('I');
      }
    }
  }
}
