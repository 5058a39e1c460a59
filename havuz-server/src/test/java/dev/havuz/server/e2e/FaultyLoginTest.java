package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Bytes that are no login get an error, and hurt nobody else. */
class FaultyLoginTest {
  private static final Bytes STARTUP =
      Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "app"));
  private static final Bytes VERSION = Bytes.int32(Frontend.PROTOCOL_3_0);

  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz()
          .setting("auth_type", "scram-sha-256")
          .password("app", "pw")
          .password(TestHavuz.ADMIN, "pw");

  @Test
  void eachFaultHasItsSqlState() {
    havuz.start();
    // A length is judged by itself, before anything is kept for it.
    assertRefused("08P01", Bytes.int32(Integer.MAX_VALUE));
    assertRefused("08P01", Bytes.int32(10_005));
    assertRefused("08P01", Bytes.int32(-1));
    assertRefused("08P01", Bytes.int32(0));
    assertRefused("08P01", STARTUP, Bytes.text("p"), Bytes.int32(70_000));
    assertRefused("08P01", STARTUP, Bytes.text("p"), Bytes.int32(-5));
    assertRefused("08P01", Bytes.text("GET / HTTP/1.1\r\n\r\n"));
    assertRefused("08P01", Frontend.packet(VERSION, Bytes.text("user")));
    assertRefused("08P01", Frontend.sslRequest(), STARTUP);
    assertRefused("08P01", STARTUP, Frontend.query("SELECT 1"));
    assertRefused("08P01", STARTUP, Frontend.message('p'));
    assertRefused("08P01", STARTUP, Frontend.saslInitialResponse("SCRAM-SHA-256", "n,,n="));
    assertRefused(
        "08P01",
        STARTUP,
        Frontend.saslInitialResponse("SCRAM-SHA-256", "n,,n=,r=abc"),
        Frontend.saslResponse("c=biws"));
    assertRefused("0A000", Frontend.packet(Bytes.int32(2 << 16)));
    assertRefused(
        "22023",
        Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "app", "replication", "maybe")));
    assertRefused("28000", Frontend.packet(VERSION, Bytes.int8(0)));
    assertRefused(
        "42601", Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "app", "options", "-c")));

    assertServed(havuz.client().password("pw"));
  }

  @Test
  void encryptionIsDeclinedOnlyOnce() {
    try (WireClient client = havuz.start().client().open()) {
      client.send(Frontend.gssEncRequest());
      assertThat(client.readByte()).isEqualTo('N');
      client.send(Frontend.sslRequest());
      assertThat(client.readByte()).isEqualTo('N');

      assertThat(client.request(Frontend.sslRequest()).sqlState()).isEqualTo("08P01");
    }
  }

  @Test
  void garbledLoginsLeaveNothingBehind() throws IOException {
    havuz.setting("max_client_conn", 2).start();
    ByteArrayOutputStream login = new ByteArrayOutputStream();
    Bytes.concat(
            STARTUP,
            Frontend.saslInitialResponse("SCRAM-SHA-256", "n,,n=,r=abc"),
            Frontend.saslResponse("c=biws,r=abc,p=AAAA"))
        .writeTo(login);
    Random random = new Random(1);
    try (WireClient bystander = havuz.client().password("pw").connect()) {
      for (int round = 0; round < 300; round++) {
        byte[] garbled = Arrays.copyOf(login.toByteArray(), 1 + random.nextInt(login.size()));
        garbled[random.nextInt(garbled.length)] = (byte) random.nextInt();
        try (WireClient client = havuz.client().open()) {
          client.send(Bytes.of(garbled));
        }
        assertThat(bystander.query("SELECT 1").value()).isEqualTo("1");
      }
      await()
          .ignoreException(ServerError.class)
          .untilAsserted(() -> assertServed(havuz.client().password("pw")));
    }
  }

  @Test
  void onlyALoginThatStallsTimesOut() {
    havuz.setting("auth_type", "trust").start();
    assertServed(havuz.client());
    havuz.setting("client_login_timeout", 0.5).reload();
    try (WireClient quick =
            await()
                .ignoreException(ServerError.class)
                .until(havuz.client()::connect, Objects::nonNull);
        WireClient silent = havuz.client().open();
        WireClient halfway = havuz.client().open()) {
      halfway.send(Bytes.int32(100), VERSION);

      assertThat(silent.readReply().error().orElseThrow())
          .hasMessageContaining("client_login_timeout");
      assertThat(halfway.readReply().error().orElseThrow())
          .hasMessageContaining("client_login_timeout");
      assertThat(quick.query("SELECT 1").value()).isEqualTo("1");
    }
  }

  private void assertRefused(String sqlState, Bytes... sent) {
    try (WireClient client = havuz.client().open()) {
      Reply reply = client.request(sent);
      assertThat(reply.sqlState()).as("%s", reply).isEqualTo(sqlState);
      assertThat(reply.disconnected()).isTrue();
    }
  }
}
