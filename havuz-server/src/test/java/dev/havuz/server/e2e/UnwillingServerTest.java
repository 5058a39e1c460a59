package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.errorOf;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A server that runs, and refuses new connections: it is full, or the password has changed. */
class UnwillingServerTest {
  private static final int ORDINARY_CONNECTIONS = 3;

  @AutoClose
  private static final ThrowawayPostgres SERVER =
      ThrowawayPostgres.builder()
          .setting("max_connections", ORDINARY_CONNECTIONS + 3)
          .hba("host all rotating all scram-sha-256")
          .start();

  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz()
          .databaseLine("app", "host=127.0.0.1 dbname=postgres port=" + SERVER.port())
          .setting("server_login_retry", 0.2);

  @Test
  void aFullServerHasClientsShareWhatIsOpenAndWaitForTheRest() {
    SERVER.execute("CREATE USER app");
    WireClient.Builder outsider = SERVER.client().user("app");
    havuz.start();
    try (WireClient first = havuz.client().connect();
        WireClient second = havuz.client().connect()) {
      String only = begin(first);
      try (WireClient one = outsider.connect();
          WireClient two = outsider.connect()) {
        second.send(Frontend.query("SELECT pg_backend_pid()"));
        await().until(() -> SERVER.log().contains("remaining connection slots"));
        first.query("COMMIT").orThrow();
        assertThat(second.readReply().value()).isEqualTo(only);

        begin(first);
        second.send(Frontend.query("SELECT pg_backend_pid()"));
        awaitWaiting(havuz, "app", 1);
        List.of(one, two).forEach(other -> other.send(Frontend.terminate()));
      }
      assertThat(second.readReply().value()).isNotEqualTo(only);
    }
    havuz.admin("PAUSE").orThrow();
  }

  @Test
  void afterARotationOpenBackendsServeAndAReloadBringsTheNewPassword() {
    SERVER.execute("CREATE USER rotating PASSWORD 'old'");
    havuz.password("rotating", "old").start();
    WireClient.Builder login = havuz.client().user("rotating");
    try (WireClient first = login.connect();
        WireClient second = login.connect();
        WireClient idle = login.connect()) {
      String only = begin(first);
      SERVER.execute("ALTER USER rotating PASSWORD 'new'");

      second.send(Frontend.query("SELECT pg_backend_pid()"));
      await().until(() -> SERVER.log().contains("password authentication failed"));
      first.query("COMMIT").orThrow();
      assertThat(second.readReply().value()).isEqualTo(only);

      havuz.admin("RECONNECT").orThrow();
      assertThat(errorOf(first.query("SELECT 1"))).contains("password authentication failed");

      havuz.password("rotating", "new").reload();
      assertThat(idle.query("SELECT 1").value()).isEqualTo("1");
    }
    havuz.admin("PAUSE").orThrow();
  }
}
