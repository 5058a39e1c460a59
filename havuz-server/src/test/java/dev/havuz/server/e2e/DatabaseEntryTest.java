package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitGone;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.refusal;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Which pool a login leads to. */
class DatabaseEntryTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().password("guest", "");

  @Test
  void anUnlistedDatabaseIsRefused() {
    assertThat(refusal(havuz.start().client().database("postgres")).sqlState()).isEqualTo("3D000");
  }

  @Test
  void theFallbackPassesTheNameOn() {
    fallBack().start();
    try (WireClient client = havuz.client().database("postgres").connect()) {
      assertThat(client.query("SELECT current_database()").value()).isEqualTo("postgres");
    }
    assertThat(refusal(havuz.client().database("missing")).sqlState()).isEqualTo("3D000");
  }

  @Test
  void anUnusedFallbackDatabaseIsForgotten() {
    fallBack().setting("autodb_idle_timeout", 0.1).start();
    String backend;
    try (WireClient client = havuz.client().database("postgres").connect()) {
      backend = backendOf(client);
      assertThat(databases()).contains("postgres");
    }
    awaitGone(backend);
    await().untilAsserted(() -> assertThat(databases()).contains("app").doesNotContain("postgres"));
    assertServed(havuz.client().database("postgres"));
  }

  @Test
  void aForcedUserMakesOnePoolForEverybody() {
    havuz.database("app", "user=app pool_size=1").start();
    try (WireClient owner = havuz.client().connect();
        WireClient guest = havuz.client().user("guest").connect()) {
      assertThat(guest.query("SELECT session_user").value()).isEqualTo("app");
      assertThat(backendOf(guest)).isEqualTo(backendOf(owner));
    }
  }

  @Test
  void eachUserHasItsOwnPoolOtherwise() {
    havuz.password("postgres", "").database("app", "pool_size=1").start();
    try (WireClient owner = havuz.client().connect();
        WireClient boss = havuz.client().user("postgres").connect()) {
      assertThat(begin(boss)).isNotEqualTo(begin(owner));
      assertThat(boss.query("SELECT session_user").value()).isEqualTo("postgres");
    }
  }

  @Test
  void anEntrysParametersReachTheServerAndIgnoredOnesDoNot() {
    havuz
        .database("app", "timezone=Asia/Istanbul")
        .setting("ignore_startup_parameters", "TIMEZONE, nonsense")
        .start();
    try (WireClient client =
        havuz.client().parameter("TimeZone", "Asia/Tokyo").parameter("nonsense", "1").connect()) {
      assertThat(client.query("SHOW timezone").value()).isEqualTo("Asia/Istanbul");
    }
  }

  private TestHavuz fallBack() {
    return havuz.databaseLine("*", "host=127.0.0.1 port=" + SharedPostgres.server().port());
  }

  private List<String> databases() {
    return havuz.admin("SHOW DATABASES").rows().stream().map(row -> row.get(0)).toList();
  }
}
