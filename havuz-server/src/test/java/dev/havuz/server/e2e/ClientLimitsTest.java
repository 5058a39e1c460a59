package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** How many clients a database and a user may have. */
class ClientLimitsTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().database("other", "");

  @Test
  void aDatabasesLimitHoldsUntilAClientLeaves() {
    havuz.database("app", "max_db_client_connections=1").start();
    try (WireClient first = havuz.client().connect()) {
      assertThat(refusal(havuz.client()))
          .hasMessageContainingAll(
              "53300", "client connections exceeded (max_db_client_connections)");
      assertServed(havuz.client().database("other"));
      assertThat(first.query("SELECT 1").value()).isEqualTo("1");
    }

    await().ignoreException(ServerError.class).untilAsserted(() -> assertServed(havuz.client()));
  }

  @Test
  void aUsersLimitHoldsOverAllDatabasesAndARefusalTakesNoPlace() {
    havuz.database("other", "max_db_client_connections=1 user=app").password("guest", "");
    havuz.userLine("app", "max_user_client_connections=1").start();
    try (WireClient first = havuz.client().connect()) {
      assertThat(refusal(havuz.client().database("other")))
          .hasMessageContaining("(max_user_client_connections)");
      assertServed(havuz.client().database("other").user("guest"));
      assertThat(first.query("SELECT 1").value()).isEqualTo("1");
    }
  }

  @Test
  void aClientThatHasNotProvedWhoItIsTakesNoPlace() {
    havuz.setting("auth_type", "plain").password("app", "secret");
    havuz.setting("max_db_client_connections", 1).setting("max_user_client_connections", 1).start();
    try (WireClient stranger = havuz.client().open()) {
      stranger.send(Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "app")));
      assertThat(stranger.read().orElseThrow().type()).isEqualTo('R');

      assertServed(havuz.client().password("secret"));
    }
  }

  @Test
  void anAdminGetsIntoTheConsoleBeyondTheLimitsAndAStatsUserDoesNot() {
    havuz.setting("max_db_client_connections", 1).setting("stats_users", "app").start();
    WireClient.Builder console = havuz.client().database("pgbouncer");
    try (WireClient first = console.connect()) {
      assertThat(refusal(console)).hasMessageContaining("(max_db_client_connections)");
      assertThat(havuz.admin("SHOW VERSION").value())
          .isEqualTo(first.query("SHOW VERSION").value());
    }
  }
}
