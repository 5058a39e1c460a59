package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Many databases on one server, under {@code max_server_connections}. */
class TenantsTest {
  private static final String BEGIN = "BEGIN; SELECT pg_backend_pid()";

  @AutoClose private final Connections clients = new Connections();
  @AutoClose private final TestHavuz havuz = new TestHavuz();

  @Test
  void byDefaultClientsQueueForTheSlotsThatTheServerDoesNotReserve() {
    try (ThrowawayPostgres small =
        ThrowawayPostgres.builder()
            .setting("max_connections", 12)
            .setting("superuser_reserved_connections", 2)
            .start()) {
      // A superuser could take the reserved slots too.
      String target = "host=127.0.0.1 dbname=postgres user=postgres port=" + small.port();
      havuz.databaseLine("a", target).databaseLine("b", target).start();
      List<WireClient> all =
          IntStream.range(0, 14).mapToObj(i -> connect(i % 2 == 0 ? "a" : "b")).toList();
      all.subList(0, 10).forEach(client -> client.query(BEGIN).orThrow());
      all.subList(10, 14).forEach(client -> client.send(Frontend.query("SELECT 1")));

      await().until(() -> count("cl_waiting", "a", "b") == 4);
      assertThat(count("sv_active", "a", "b")).isEqualTo(10);
      assertThat(count("sv_login", "a", "b")).isZero();
      all.get(0).query("COMMIT").orThrow();

      all.subList(10, 14).forEach(client -> assertThat(client.readReply().value()).isEqualTo("1"));
      assertThat(small.log()).doesNotContain("too many clients");
    }
  }

  @Test
  void aReloadToAutoHasABusyServerAsked() {
    havuz.setting("max_server_connections", 10).start();
    List<WireClient> all = IntStream.range(0, 12).mapToObj(i -> connect("app")).toList();
    all.subList(0, 10).forEach(client -> client.query(BEGIN).orThrow());

    havuz.setting("max_server_connections", "auto").reload();

    all.subList(10, 12).forEach(client -> client.query(BEGIN).orThrow());
    assertThat(count("sv_active", "app")).isEqualTo(12);
  }

  @Test
  void aSpareHostDoesNotHoldAListToTheFirstGuess() {
    try (FaultRelay spare = FaultRelay.to(SharedPostgres.server().port())) {
      String ports = SharedPostgres.server().port() + "," + spare.port();
      havuz
          .databaseLine(
              "list",
              "host=127.0.0.1,127.0.0.1 dbname=app load_balance_hosts=disable port=" + ports)
          .start();
      connect("app").query("SELECT 1").orThrow();

      IntStream.range(0, 10).forEach(i -> connect("list").query(BEGIN).orThrow());

      assertThat(count("sv_active", "list")).isEqualTo(10);
    }
  }

  @Test
  void aQuietTenantGetsTheNextBackendThatABusyOneFrees() {
    havuz.setting("max_server_connections", 3).database("quiet", "").start();
    WireClient quiet = connect("quiet");
    List<WireClient> busy = IntStream.range(0, 6).mapToObj(i -> connect("app")).toList();
    busy.subList(0, 3).forEach(client -> client.query(BEGIN).orThrow());
    busy.subList(3, 6).forEach(client -> client.send(Frontend.query(BEGIN)));
    await().until(() -> count("cl_waiting", "app") == 3);
    quiet.send(Frontend.query("SELECT 'served'"));
    await().until(() -> count("cl_waiting", "quiet") == 1);

    busy.get(0).query("COMMIT").orThrow();

    assertThat(quiet.readReply().value()).isEqualTo("served");
  }

  @Test
  void aReloadMovesADatabaseUnderItsNewServersCapAndRaisesTheLimit() {
    try (FaultRelay other = FaultRelay.to(SharedPostgres.server().port())) {
      havuz.setting("max_server_connections", 1).database("moved", "").start();
      WireClient moved = connect("moved");
      WireClient second = connect("app");
      connect("app").query(BEGIN).orThrow();
      moved.send(Frontend.query("SELECT 1"));
      second.send(Frontend.query("SELECT 2"));
      await().until(() -> count("cl_waiting", "moved", "app") == 2);

      havuz.database("moved", other.port(), "").reload();
      assertThat(moved.readReply().value()).isEqualTo("1");
      assertThat(count("cl_waiting", "app")).isEqualTo(1);

      havuz.setting("max_server_connections", 2).reload();
      assertThat(second.readReply().value()).isEqualTo("2");
    }
  }

  @Test
  void anIdleTenantLosesItsBackendAndIsThenForgotten() {
    havuz.withoutDatabase("app").setting("server_idle_timeout", 0.05);
    havuz.setting("autodb_idle_timeout", 0.05);
    havuz.databaseLine("*", "host=127.0.0.1 port=" + SharedPostgres.server().port()).start();
    WireClient client = connect("app");
    String pid = client.query("SELECT pg_backend_pid()").value();

    await()
        .until(
            () ->
                SharedPostgres.execute("SELECT FROM pg_stat_activity WHERE pid = " + pid)
                    .rows()
                    .isEmpty());
    client.close();

    await()
        .untilAsserted(
            () ->
                assertThat(havuz.admin("SHOW DATABASES").records())
                    .noneMatch(database -> "app".equals(database.get("name"))));
  }

  private WireClient connect(String database) {
    return clients.open(havuz.client().database(database));
  }

  private int count(String column, String... databases) {
    return Stream.of(databases).mapToInt(name -> havuz.poolCount(name, column)).sum();
  }
}
