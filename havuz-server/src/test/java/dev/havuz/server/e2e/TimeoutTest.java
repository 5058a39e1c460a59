package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.begin;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * The time-outs of a client's session. Where one must not fire, another that is longer does, and
 * its message shows that the first has let the client be.
 */
class TimeoutTest {
  private static final double SHORT = 0.15;
  private static final double LONGER = 0.7;

  @AutoClose private final TestHavuz havuz = new TestHavuz().database("app", "pool_size=1");

  @Test
  void queryTimeoutEndsTheClientAndItsQuery() {
    try (Gate gate = new Gate();
        WireClient client = havuz.start().client().connect()) {
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();

      havuz.userLine("app", "query_timeout=" + SHORT).setting("query_timeout", 3600).reload();

      assertThat(lastWords(client)).isEqualTo("query timeout");
      await().until(() -> !gate.hasWaiter());
    }
  }

  @Test
  void queryTimeoutCountsTheWaitForAServerButNotIdlingInATransaction() {
    try (WireClient holder = havuz.start().client().connect();
        WireClient waiter = havuz.client().connect()) {
      begin(holder);
      havuz.setting("query_timeout", SHORT).reload();

      waiter.send(Frontend.query("SELECT 1"));
      assertThat(lastWords(waiter)).isEqualTo("query_timeout");

      havuz.setting("idle_transaction_timeout", LONGER).reload();
      assertThat(lastWords(holder)).isEqualTo("idle transaction timeout");
    }
  }

  @Test
  void idleTransactionTimeoutCoversATransactionInWhichNothingHasRun() {
    try (WireClient client = havuz.start().client().connect()) {
      begin(client);
      client.query("COMMIT").orThrow();
      client.query("BEGIN").orThrow();

      havuz.setting("idle_transaction_timeout", SHORT).reload();

      assertThat(lastWords(client)).isEqualTo("idle transaction timeout");
    }
  }

  @Test
  void idleTimeoutsLetARunningQueryBe() {
    try (Gate gate = new Gate();
        WireClient client = havuz.start().client().connect()) {
      begin(client);
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();

      havuz.setting("client_idle_timeout", SHORT).setting("idle_transaction_timeout", SHORT);
      havuz.setting("transaction_timeout", LONGER).reload();

      assertThat(lastWords(client)).isEqualTo("transaction timeout");
    }
  }

  @Test
  void transactionTimeoutEndsABusyTransactionAndRollsItBack() {
    SharedPostgres.resetSchema();
    try (WireClient client = havuz.start().client().connect()) {
      client.query("BEGIN; DELETE FROM t").orThrow();
      havuz.setting("transaction_timeout", SHORT).reload();

      Reply last =
          await().until(() -> client.query("SELECT 1"), reply -> reply.error().isPresent());

      assertThat(last.error().orElseThrow()).hasMessageContaining("transaction timeout");
      assertThat(SharedPostgres.execute("SELECT count(*) FROM t").value()).isEqualTo("3");
    }
  }

  @Test
  void clientIdleTimeoutSparesASessionThatHasItsServerAndOtherUsers() {
    havuz.database("session", "pool_mode=session").database("forced", "user=app");
    havuz.password("guest", "").start();
    try (WireClient attached = havuz.client().database("session").connect();
        WireClient guest = havuz.client().user("guest").database("forced").connect();
        WireClient idle = havuz.client().connect()) {
      String backend = backendOf(attached);

      havuz.userLine("app", "client_idle_timeout=" + SHORT).reload();

      assertThat(lastWords(idle)).isEqualTo("client_idle_timeout");
      assertThat(backendOf(attached)).isEqualTo(backend);
      assertThat(guest.query("SELECT 1").value()).isEqualTo("1");
    }
  }

  @Test
  void aWaitingClientIsToldOnceInEachWait() {
    havuz.setting("query_wait_notify", SHORT).start();
    try (WireClient holder = havuz.client().connect();
        WireClient waiter = havuz.client().connect()) {
      for (int wait = 0; wait < 2; wait++) {
        holder.query("BEGIN; SELECT 1").orThrow();
        waiter.send(Frontend.query("SELECT 1"));
        assertThat(waiter.read().orElseThrow().fields().get('M')).endsWith("client being queued");
        holder.query("COMMIT").orThrow();

        assertThat(waiter.readReply().types()).isEqualTo("TDCZ");
      }
    }
  }

  @Test
  void aDatabaseHasItsOwnQueryWaitTimeout() {
    try (WireClient holder = havuz.start().client().connect();
        WireClient waiter = havuz.client().connect()) {
      begin(holder);
      havuz.database("app", "pool_size=1 query_wait_timeout=" + SHORT).reload();

      waiter.send(Frontend.query("SELECT 1"));

      assertThat(lastWords(waiter)).isEqualTo("query_wait_timeout");
    }
  }

  @Test
  void serverFastCloseEndsASessionOnAnOutdatedServerAfterItsTransaction() {
    havuz.setting("pool_mode", "session").setting("server_fast_close", 1).start();
    try (WireClient client = havuz.client().connect()) {
      begin(client);
      havuz.database("app", "timezone=UTC").reload();
      assertServed(havuz.client());

      assertThat(client.query("COMMIT").tags()).containsExactly("COMMIT");

      assertThat(lastWords(client)).isEqualTo("database configuration changed");
    }
  }

  @Test
  void poolIdleTimeoutForgetsAnEmptyPool() {
    havuz.setting("pool_idle_timeout", SHORT).setting("server_idle_timeout", SHORT).start();
    assertServed(havuz.client());

    await()
        .until(
            () ->
                havuz.admin("SHOW POOLS").records().stream()
                    .noneMatch(pool -> "app".equals(pool.get("database"))));

    assertServed(havuz.client());
  }

  private static String lastWords(WireClient client) {
    Reply reply = client.readReply();
    assertThat(reply.disconnected()).as("disconnected").isTrue();
    return reply.ofType('E').findFirst().orElseThrow().fields().get('M');
  }
}
