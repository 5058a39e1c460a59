package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.errorOf;
import static dev.havuz.server.e2e.Probes.isAlive;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** PAUSE and RESUME. */
class PauseTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().database("Twin", "").start();
  @AutoClose private final WireClient client = havuz.client().connect();

  @AutoClose
  private final WireClient console =
      havuz.client().user(TestHavuz.ADMIN).database("pgbouncer").connect();

  @Test
  void itWaitsForTransactionsAndHoldsQueriesUntilResume() {
    String backend = begin(client);
    console.send(Frontend.query("PAUSE app"));
    awaitPaused();
    assertThat(client.query("COMMIT").tags()).containsExactly("COMMIT");
    assertThat(console.readReply().tags()).containsExactly("PAUSE");
    assertThat(isAlive(backend)).isFalse();

    client.send(Frontend.query("SELECT 1"));
    awaitWaiting(havuz, "app", 1);
    assertServed(havuz.client().database("Twin"));
    havuz.reload();
    assertThat(havuz.poolCount("app", "cl_waiting")).isOne();
    console.query("RESUME app").orThrow();
    assertThat(client.readReply().value()).isEqualTo("1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "Twin", "\"Twin\""})
  void itCoversAPoolThatDoesNotExistYet(String database) {
    console.query("PAUSE " + database).orThrow();
    try (WireClient newcomer = havuz.client().open()) {
      newcomer.send(
          Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "app", "database", "Twin")));
      awaitWaiting(havuz, "Twin", 1);
      assertThat(havuz.poolCount("Twin", "sv_login")).isZero();
      console.query("RESUME " + database).orThrow();

      assertThat(newcomer.readReply().status()).isEqualTo('I');
    }
  }

  @Test
  void resumeEndsAPauseThatIsStillWaiting() {
    begin(client);
    console.send(Frontend.query("PAUSE app"));
    awaitPaused();
    havuz.admin("RESUME app").orThrow();

    assertThat(console.readReply().sqlState()).isEqualTo("57014");
    assertServed(havuz.client());
  }

  @Test
  void anUnknownDatabaseIsAnError() {
    assertThat(errorOf(console.query("PAUSE missing"))).isEqualTo("no such database: missing");
  }

  private void awaitPaused() {
    await()
        .until(
            () ->
                havuz.admin("SHOW DATABASES").records().stream()
                    .anyMatch(database -> "1".equals(database.get("paused"))));
  }
}
