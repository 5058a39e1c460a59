package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitGone;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.errorOf;
import static dev.havuz.server.e2e.Probes.refusal;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** SET, DISABLE, KILL, KILL_CLIENT, RECONNECT and WAIT_CLOSE. */
class ControlCommandsTest {
  @AutoClose
  private final TestHavuz havuz = new TestHavuz().database("my-twin", "").database("*", "").start();

  @AutoClose private final WireClient client = havuz.client().connect();

  @AutoClose
  private final WireClient console =
      havuz.client().user(TestHavuz.ADMIN).database("pgbouncer").connect();

  @Test
  void setTakesEffectUntilTheNextReload() {
    assertThat(console.query("SET max_client_conn=1").tags())
        .containsExactly("SET max_client_conn=1");
    assertThat(refusal(havuz.client()).sqlState()).isEqualTo("53300");

    console
        .query(
            "set Query_Wait_Timeout TO 0.5; SET stats_users = 'a, b''s'; SET auth_type=scram-sha-256")
        .orThrow();
    assertThat(config())
        .containsAllEntriesOf(
            Map.of(
                "max_client_conn",
                "1",
                "query_wait_timeout",
                "0.5",
                "stats_users",
                "a, b's",
                "auth_type",
                "scram-sha-256"));

    console.query("RELOAD").orThrow();
    assertServed(havuz.client());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      SET pool_mode = often              | SET failed: pool_mode
      SET pool_mod = session             | pool_mode
      SET listen_port = 1                | needs a restart
      SET auth_file = '/no/such/file'    | /no/such/file
      SET client_tls_sslmode = require   | client_tls_key_file
      SET pool_mode                      | invalid command
      DISABLE                            | a database is required
      DISABLE pgbouncer                  | cannot disable admin db: pgbouncer
      KILL pgbouncer                     | cannot kill admin db: pgbouncer
      KILL_CLIENT x                      | invalid client pointer supplied
      KILL_CLIENT 999999                 | client not found
      RESUME                             | pooler is not paused/suspended
      RESUME app                         | database app is not paused
      SUSPEND                            | use PAUSE
      """)
  void aRefusedCommandNamesTheCauseAndChangesNothing(String command, String cause) {
    Map<String, String> before = config();

    assertThat(errorOf(console.query(command))).contains(cause);
    assertThat(config()).isEqualTo(before);
    assertServed(havuz.client());
  }

  @ParameterizedTest
  @ValueSource(strings = {"my-twin", "unlisted"})
  void disableRefusesOnlyNewClientsOfThatDatabase(String database) {
    try (WireClient earlier = havuz.client().database(database).connect()) {
      console.query("DISABLE " + database + "; RELOAD").orThrow();

      assertThat(refusal(havuz.client().database(database)).field('M'))
          .isEqualTo("database \"" + database + "\" is disabled");
      assertThat(earlier.query("SELECT 1").value()).isEqualTo("1");
      assertServed(havuz.client());
      console.query("ENABLE " + database).orThrow();
      assertServed(havuz.client().database(database));
    }
  }

  @Test
  void killEndsTheClientsOfADatabaseAndPausesIt() {
    try (Gate gate = new Gate();
        WireClient bystander = havuz.client().database("my-twin").connect()) {
      String backend = begin(client);
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();

      assertThat(console.query("KILL app").tags()).containsExactly("KILL");
      assertThat(client.readReply().sqlState()).isEqualTo("57P01");
      awaitGone(backend);
      assertThat(bystander.query("SELECT 1").value()).isEqualTo("1");
      console.query("RESUME app").orThrow();
      assertServed(havuz.client());
    }
  }

  @Test
  void killClientEndsThatClientAlone() {
    try (WireClient victim = havuz.client().parameter("application_name", "victim").connect()) {
      String id =
          console.query("SHOW CLIENTS").records().stream()
              .filter(row -> row.get("application_name").equals("victim"))
              .findFirst()
              .orElseThrow()
              .get("id");

      console.query("KILL_CLIENT " + id).orThrow();
      assertThat(errorOf(victim.readReply())).isEqualTo("admin forced disconnect");
      assertThat(client.query("SELECT 1").value()).isEqualTo("1");
    }
  }

  @Test
  void waitCloseReturnsOnceReconnectHasReplacedTheBackends() {
    String backend = begin(client);
    console.query("RECONNECT app").orThrow();
    assertThat(console.query("SHOW SERVERS").records())
        .anyMatch(
            server ->
                server.get("remote_pid").equals(backend) && server.get("close_needed").equals("1"));

    console.send(Frontend.query("WAIT_CLOSE app; SHOW SERVERS"));
    assertThat(backendOf(client)).isEqualTo(backend);
    client.query("COMMIT").orThrow();

    assertThat(console.readReply().orThrow().records())
        .noneMatch(server -> server.get("remote_pid").equals(backend));
    assertThat(backendOf(client)).isNotEqualTo(backend);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PAUSE", "PAUSE app", "RECONNECT", "RECONNECT; WAIT_CLOSE"})
  void aListeningClientIsToldInsteadOfAwaited(String command) {
    client.query("LISTEN news").orThrow();
    await()
        .until(
            () ->
                havuz.admin("SHOW SERVERS").records().stream()
                    .anyMatch(server -> "LISTEN".equals(server.get("pin_reason"))));

    console.query(command).orThrow();
    assertThat(errorOf(client.readReply())).startsWith("notifications may have been missed");
  }

  @Test
  void aCancelRequestCallsOffAPause() {
    begin(client);
    console.send(Frontend.query("PAUSE"));
    await()
        .until(
            () ->
                havuz
                    .admin("SHOW STATE")
                    .records()
                    .contains(Map.of("key", "paused", "value", "yes")));
    assertThat(errorOf(havuz.admin("PAUSE"))).isEqualTo("already suspended/paused");

    console.cancel();
    assertThat(console.readReply().sqlState()).isEqualTo("57014");
    assertServed(havuz.client());
  }

  private Map<String, String> config() {
    return console.query("SHOW CONFIG").records().stream()
        .collect(Collectors.toMap(row -> row.get("key"), row -> row.get("value")));
  }
}
