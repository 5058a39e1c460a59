package dev.havuz.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The settings that change what a client is told, and what it may send. */
class ClientOptionsTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz();

  @Test
  void thePoolerDescribesItself() {
    havuz.database("app", "pool_mode=statement").setting("max_prepared_statements", 7).start();
    try (WireClient client = havuz.client().connect()) {
      assertThat(client.parameters())
          .containsEntry("pgbouncer.pool_mode", "statement")
          .containsEntry("pgbouncer.max_prepared_statements", "7");
      assertThat(havuz.admin("SHOW VERSION").value())
          .startsWith("PgBouncer " + client.parameters().get("pgbouncer.version") + " ");
    }
  }

  @Test
  void applicationNameAddHostNamesTheClientUntilItSetsItsOwn() {
    havuz.setting("application_name_add_host", 1).start();
    try (WireClient named = havuz.client().parameter("application_name", "shop").connect();
        WireClient nameless = havuz.client().connect()) {
      assertThat(named.query("SHOW application_name").value()).matches("shop - 127.0.0.1:\\d+");
      assertThat(nameless.query("SHOW application_name").value()).matches("app - 127.0.0.1:\\d+");

      named.query("SET application_name = own").orThrow();

      assertThat(named.query("SHOW application_name").value()).isEqualTo("own");
    }
  }

  @Test
  void disablePqexecLeavesOnlyTheExtendedProtocol() {
    SharedPostgres.resetSchema();
    try (WireClient client = havuz.setting("disable_pqexec", 1).start().client().connect()) {
      Reply extended =
          client.request(
              Frontend.parse("", "SELECT 1"),
              Frontend.bind("", ""),
              Frontend.execute(""),
              Frontend.sync());
      assertThat(extended.value()).isEqualTo("1");

      Reply simple = client.query("DELETE FROM t");

      assertThat(simple.error().orElseThrow()).hasMessageContaining("PQexec disallowed");
      assertThat(simple.disconnected()).isTrue();
      assertThat(SharedPostgres.execute("SELECT count(*) FROM t").value()).isEqualTo("3");
    }
  }

  @Test
  void ignoredOptionsStillGiveTheTrackedSettings() {
    havuz
        .setting("ignore_startup_parameters", "options, DateStyle")
        .setting("track_extra_parameters", "search_path");
    String options =
        "-d -c work_mem=77MB -c search_path=shop --TimeZone=Asia/Tokyo -c datestyle=German";
    try (WireClient client = havuz.start().client().parameter("options", options).connect()) {
      Reply shown = client.query("SHOW work_mem; SHOW search_path; SHOW timezone; SHOW datestyle");

      assertThat(shown.rows())
          .extracting(row -> row.get(0))
          .containsExactly("4MB", "shop", "Asia/Tokyo", "ISO, MDY");
    }
  }

  @Test
  void serverRoundRobinUsesEveryBackend() {
    havuz.database("app", "min_pool_size=3 pool_size=3").setting("server_round_robin", 1).start();
    try (WireClient client = havuz.client().connect()) {
      Set<String> used = new HashSet<>();

      await().until(() -> used.add(Probes.backendOf(client)) && used.size() == 3);
    }
  }
}
