package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitGone;
import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.refusal;
import static dev.havuz.server.e2e.Probes.terminate;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How many connections there may be, and who waits for how long. */
class PoolLimitsTest {
  @AutoClose private final Connections clients = new Connections();
  @AutoClose private final TestHavuz havuz = new TestHavuz();

  @Test
  void oneBackendServesFourThreadsInOrderOfArrival() {
    SharedPostgres.resetSchema();
    SharedPostgres.execute("CREATE SEQUENCE turn");
    havuz.database("app", "pool_size=1").start();
    WireClient holder = connect("app");
    String backend = begin(holder);
    List<WireClient> queue = new ArrayList<>();
    while (queue.size() < 12) {
      WireClient next = connect("app");
      next.send(Frontend.query("SELECT nextval('turn') || ' ' || pg_backend_pid()"));
      queue.add(next);
      awaitWaiting(havuz, "app", queue.size());
    }
    holder.query("COMMIT").orThrow();

    for (int i = 0; i < queue.size(); i++) {
      assertThat(queue.get(i).readReply().value()).isEqualTo((i + 1) + " " + backend);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "2, '', ''",
    "1, pool_size=2, ''",
    "1, pool_size=5, pool_size=2",
    "0, max_db_connections=2, ''",
    "0, '', max_user_connections=2"
  })
  void aThirdTransactionWaits(int global, String byDatabase, String byUser) {
    havuz
        .setting("default_pool_size", global)
        .database("app", byDatabase)
        .userLine("app", byUser)
        .start();
    WireClient first = connect("app");
    String backend = begin(first);
    begin(connect("app"));
    WireClient third = connect("app");
    third.send(Frontend.query("SELECT pg_backend_pid()"));
    awaitWaiting(havuz, "app", 1);
    first.query("COMMIT").orThrow();

    assertThat(third.readReply().value()).isEqualTo(backend);
  }

  @Test
  void severalBackendsConnectAtOnce() {
    try (FaultRelay relay = FaultRelay.to(SharedPostgres.server().port())) {
      havuz.database("app", relay.port(), "pool_size=5").start();
      begin(connect("app"));
      relay.holdNewConnections();
      List<WireClient> waiting = Stream.generate(() -> connect("app")).limit(4).toList();
      waiting.forEach(client -> client.send(Frontend.query("SELECT 1")));

      await().until(() -> relay.accepted() == 5);
      assertThat(havuz.poolCount("app", "sv_login")).isEqualTo(4);
      relay.release();
      waiting.forEach(client -> assertThat(client.readReply().value()).isEqualTo("1"));
    }
  }

  @Test
  void theMinimumIsKeptForAClientOrAForcedUser() {
    havuz.setting("min_pool_size", 2).database("forced", "user=app min_pool_size=3").start();
    await().until(() -> havuz.poolCount("forced", "sv_idle") == 3);
    assertThat(havuz.poolCount("app", "sv_idle")).isZero();

    terminate(backendOf(connect("app")));
    await().until(() -> havuz.poolCount("app", "sv_idle") == 2);
  }

  @Test
  void theReserveOpensAfterItsTimeoutAndNoFurther() {
    havuz
        .database("app", "pool_size=1 reserve_pool_size=1")
        .setting("reserve_pool_timeout", 0.2)
        .setting("query_wait_timeout", 0)
        .start();
    String first = begin(connect("app"));
    WireClient second = connect("app");
    long start = System.nanoTime();
    assertThat(begin(second)).isNotEqualTo(first);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(200));

    havuz.setting("query_wait_timeout", 0.4).reload();
    assertThat(connect("app").query("SELECT 1").error().orElseThrow())
        .hasMessageContaining("query_wait_timeout");
  }

  @Test
  void aQueryThatWaitedTooLongNeverRuns() {
    SharedPostgres.resetSchema();
    havuz.database("app", "pool_size=1").start();
    WireClient holder = connect("app");
    begin(holder);
    havuz.setting("query_wait_timeout", 0.1).reload();

    Reply reply = connect("app").query("DELETE FROM t");

    assertThat(reply.error().orElseThrow()).hasMessage("FATAL 08P01: query_wait_timeout");
    havuz.setting("query_wait_timeout", 0).reload();
    holder.query("COMMIT").orThrow();
    assertThat(holder.query("SELECT count(*) FROM t").value()).isEqualTo("3");
  }

  @Test
  void maxClientConnSparesTheConsoleAndFreesPlaces() {
    havuz.setting("max_client_conn", 2).start();
    connect("app");
    WireClient second = connect("app");
    assertThat(refusal(havuz.client()).sqlState()).isEqualTo("53300");
    second.close();

    await().until(() -> havuz.poolCount("app", "cl_active") == 1);
    await().ignoreException(ServerError.class).untilAsserted(() -> assertServed(havuz.client()));
  }

  @Test
  void aUsersCapTakesAnIdleBackendFromAnotherDatabase() {
    havuz.setting("max_user_connections", 1).database("twin", "").start();
    String idle = backendOf(connect("app"));

    assertThat(backendOf(connect("twin"))).isNotEqualTo(idle);
    awaitGone(idle);
  }

  /** The server's own limit on the database would refuse a third backend. */
  @Test
  void threeBusyUsersShareOneCap() throws Exception {
    List<String> users = List.of("busy_a", "busy_b", "busy_c");
    SharedPostgres.server().execute("CREATE DATABASE capped CONNECTION LIMIT 2");
    users.forEach(user -> SharedPostgres.server().execute("CREATE USER " + user));
    users.forEach(user -> havuz.password(user, ""));
    havuz
        .databaseLine(
            "capped", "host=127.0.0.1 max_db_connections=2 port=" + SharedPostgres.server().port())
        .start();
    CountDownLatch unserved = new CountDownLatch(2 * users.size());
    List<Callable<Void>> work = new ArrayList<>();
    for (String user : users) {
      Callable<Void> busy =
          () -> {
            try (WireClient client = havuz.client().user(user).database("capped").connect()) {
              // Nobody stops before everybody has been served, so nobody gets a place that is left
              // over.
              for (int done = 1; unserved.getCount() > 0; done++) {
                client.query("SELECT pg_sleep(0.002)").orThrow();
                if (done == 20) {
                  unserved.countDown();
                }
              }
            }
            return null;
          };
      work.addAll(List.of(busy, busy));
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<Void> client : threads.invokeAll(work, 120, TimeUnit.SECONDS)) {
        client.get();
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(SharedPostgres.server().log()).doesNotContain("too many connections for database");
  }

  @Test
  void aMessageOverMaxPacketSizeEndsOnlyItsClient() {
    havuz.setting("max_packet_size", 100).start();

    assertThat(connect("app").query("SELECT 1" + " ".repeat(100)).error().orElseThrow())
        .hasMessageContainingAll("FATAL 08P01", "max_packet_size");
    assertServed(havuz.client());
  }

  @Test
  void statementsWorkWhenBackendsKeepNone() {
    havuz.setting("max_prepared_statements", 0).database("app", "pool_size=1").start();
    WireClient owner = connect("app");
    WireClient other = connect("app");
    owner.request(Frontend.parse("s", "SELECT 'mine'"), Frontend.sync()).orThrow();
    // Enough rounds for the reads to be proven, and so to go in batches too.
    for (int round = 0; round < 50; round++) {
      assertThat(owner.request(Frontend.run("s"), Frontend.sync()).value()).isEqualTo("mine");
      assertThat(
              other
                  .query(
                      "SELECT count(*) FROM pg_prepared_statements WHERE statement = 'SELECT ''mine'''")
                  .value())
          .isEqualTo("0");
    }
  }

  private WireClient connect(String database) {
    return clients.open(havuz.client().database(database));
  }
}
