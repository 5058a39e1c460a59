package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitGone;
import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.refusal;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a reload changes, and what it leaves alone. */
class ReloadTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().database("app", "pool_size=1").start();
  @AutoClose private final WireClient client = havuz.client().connect();

  @Test
  void anUnchangedEntryKeepsItsBackends() {
    String backend = backendOf(client);
    havuz.database("added", "").password("postgres", "").reload();

    assertThat(backendOf(client)).isEqualTo(backend);
    assertServed(havuz.client().database("added").user("postgres"));
  }

  @ParameterizedTest
  @CsvSource({
    "pool_mode, sesion, pool_mode",
    "client_tls_sslmode, require, client_tls_key_file",
    "auth_file, /nonexistent, nonexistent"
  })
  void aFaultyFileChangesNothing(String setting, String value, String cause) {
    String backend = backendOf(client);
    Reply reply = havuz.withoutDatabase("app").setting(setting, value).writeFiles().admin("RELOAD");

    assertThat(reply.sqlState()).isEqualTo("F0000");
    assertThat(reply.error().orElseThrow().field('D')).contains("pgbouncer.ini:", cause);
    assertThat(backendOf(client)).isEqualTo(backend);
    assertServed(havuz.client());
  }

  @Test
  void aNewHostTakesOverAfterTheTransaction() {
    String backend = begin(client);
    moveToSocket();
    assertThat(backendOf(client)).isEqualTo(backend);
    client.query("COMMIT").orThrow();

    assertThat(client.query("SELECT inet_client_addr() IS NULL").value()).isEqualTo("t");
    awaitGone(backend);
  }

  @Test
  void aCancelGoesToTheServerThatRunsTheQuery() {
    try (Gate gate = new Gate()) {
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();
      havuz.databaseLine("app", "host=" + havuz.folder() + " port=1").reload();
      client.cancel();

      assertThat(client.readReply().sqlState()).isEqualTo("57014");
    }
  }

  @Test
  void aForcedUserReachesConnectedAndWaitingClients() {
    try (WireClient waiter = havuz.client().connect()) {
      String backend = begin(client);
      waiter.send(Frontend.query("SELECT session_user"));
      awaitWaiting(havuz, "app", 1);
      havuz.database("app", "user=postgres").reload();

      assertThat(waiter.readReply().value()).isEqualTo("postgres");
      client.query("COMMIT").orThrow();
      assertThat(client.query("SELECT session_user").value()).isEqualTo("postgres");
      awaitGone(backend);
      await()
          .untilAsserted(
              () ->
                  assertThat(havuz.admin("SHOW SERVERS").records())
                      .extracting(server -> server.get("user"))
                      .containsOnly("postgres"));
    }
  }

  @Test
  void aFallbackDatabaseGetsAnEntryOfItsOwn() {
    havuz.withoutDatabase("app").database("*", "").reload();
    for (String user : List.of("postgres", "app")) {
      backendOf(client);
      havuz.database("app", "user=" + user).reload();
      assertThat(client.query("SELECT session_user").value()).isEqualTo(user);
    }
  }

  @Test
  void aRemovedDatabaseLetsItsTransactionsFinish() {
    String backend = begin(client);
    havuz.withoutDatabase("app").reload();

    assertThat(refusal(havuz.client()).sqlState()).isEqualTo("3D000");
    assertThat(client.query("COMMIT").tags()).containsExactly("COMMIT");
    assertThat(client.query("SELECT 1").sqlState()).isEqualTo("3D000");
    awaitGone(backend);
  }

  @Test
  void aPoolGrowsAndShrinks() {
    try (WireClient waiter = havuz.client().connect()) {
      begin(client);
      waiter.send(Frontend.query("SELECT 1"));
      awaitWaiting(havuz, "app", 1);
      havuz.database("app", "pool_size=2").reload();
      assertThat(waiter.readReply().value()).isEqualTo("1");

      havuz.database("app", "pool_size=1").reload();
      await().until(() -> havuz.admin("SHOW SERVERS").rows().size() == 1);
      client.query("COMMIT").orThrow();
    }
  }

  @Test
  void aSettingThatNeedsARestartKeepsItsValue() {
    havuz.setting("threads", 1).reload();

    assertThat(havuz.admin("SHOW CONFIG").rows())
        .anyMatch(row -> row.subList(0, 2).equals(List.of("threads", "4")));
  }

  private void moveToSocket() {
    ThrowawayPostgres server = SharedPostgres.server();
    havuz
        .databaseLine("app", "host=" + server.socketDirectory() + " port=" + server.port())
        .reload();
  }
}
