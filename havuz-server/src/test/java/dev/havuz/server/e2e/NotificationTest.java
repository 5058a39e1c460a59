package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.BackendMessage;
import dev.havuz.testkit.wire.BodyReader;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** LISTEN and NOTIFY, through one backend that all listening clients share. */
class NotificationTest {
  private static final String APP = SharedPostgres.DATABASE;

  /** Client a listens on news. It is the second to do so, unless it is to be the first. */
  private static Script listeningTo(boolean first) {
    Script script = script();
    if (!first) {
      script.as("first").listening(true).query("LISTEN other").query("SELECT 1");
    }
    return script.as("a").listening(true).query("LISTEN news").query("SELECT 1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void notificationsComeInOrderWithTheirSendersPid(boolean first) {
    listeningTo(first)
        .query("NOTIFY news, 'own'")
        .replies("CAZ")
        .sync(extended("SELECT pg_notify('news', $1)", "bound"))
        .query("LISTEN \"Two Words\"; NOTIFY \"Two Words\", 'same transaction'")
        .replies("CCAZ")
        .as("b")
        .query("NOTIFY news, '1'; NOTIFY \"Two Words\", '2'; NOTIFY news, '1'; NOTIFY news, '3'")
        .as("a")
        .until('A')
        .until('A')
        .until('A')
        .query("SELECT pg_listening_channels() ORDER BY 1")
        .returns("Two Words", "news")
        .verify();
  }

  @Test
  void notificationsWaitForTheEndOfATransactionOrPipeline() {
    Script script = listeningTo(false);
    for (String end : List.of("COMMIT", "ROLLBACK", "COMMIT")) {
      script.query("BEGIN").outside("NOTIFY news").query("SELECT 1").replies("TDCZ");
      script.query(end).replies("CAZ");
      script.query("BEGIN").outside("NOTIFY news").query(end).replies("CAZ");
    }
    script
        .send(extended("SELECT 1"), flush())
        .until('C')
        .outside("NOTIFY news")
        .sync()
        .replies("AZ")
        .verify();
  }

  @Test
  void rollbacksAndSavepointsUndo() {
    listeningTo(true)
        .query("BEGIN; LISTEN undone; UNLISTEN news; NOTIFY news; ROLLBACK")
        .query("LISTEN failed; SELECT 1/0")
        .fails("22012")
        .query("BEGIN; LISTEN kept; SAVEPOINT s; LISTEN undone; UNLISTEN *; ROLLBACK TO s")
        .outside("NOTIFY kept, 'not yet read'")
        .query("COMMIT")
        .replies("CAZ")
        .query("NOTIFY undone; NOTIFY failed; NOTIFY kept; NOTIFY news")
        .replies("CCCCAAZ")
        .verify();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UNLISTEN news", "UNLISTEN *", "DISCARD ALL", "SELECT stop()"})
  void aSubscriptionEndsAndStartsAgain(String stop) {
    listeningTo(stop.startsWith("UNLISTEN"))
        .setup("CREATE FUNCTION stop() RETURNS void LANGUAGE plpgsql AS 'BEGIN UNLISTEN news; END'")
        .query(stop)
        .query("NOTIFY news, 'unheard'")
        .replies("CZ")
        .query("LISTEN news")
        .query("NOTIFY news, 'heard'")
        .replies("CAZ")
        .query("BEGIN")
        .outside("NOTIFY news, 'dropped'")
        .query("UNLISTEN news")
        .query("COMMIT")
        .replies("CZ")
        .verify();
  }

  @Test
  void functionsAndTriggersListenAndNotify() {
    script()
        .setup(
            """
            CREATE FUNCTION follow(c text) RETURNS void LANGUAGE plpgsql
            AS $$ BEGIN EXECUTE format('LISTEN %I', c); END $$;
            CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM pg_notify('gone', OLD.v); RETURN NULL; END $$;
            CREATE TRIGGER tell AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION tell()
            """)
        .listening(true)
        .query("SELECT follow('gone')")
        .query("DELETE FROM t WHERE id = 1")
        .replies("CAZ")
        .as("b")
        .query("DELETE FROM t WHERE id = 2")
        .as("a")
        .until('A')
        .verify();
  }

  @Test
  void eachClientHearsInItsOwnEncoding() {
    listeningTo(true)
        .as("latin")
        .startup("client_encoding", "LATIN1")
        .startup("app.tenant", "7")
        .pinned(true)
        .query("LISTEN news")
        .outside("SELECT pg_notify('news', chr(233))")
        .until('A')
        .as("a")
        .until('A')
        .verify();
  }

  @Test
  void aResetMayChangeTheEncodingAsItEndsTheSubscription() {
    script()
        .listening(true)
        .query("SET client_encoding = SQL_ASCII")
        .query("LISTEN news")
        .query("DISCARD ALL")
        .verify();
  }

  @Test
  void clientsThatComeAndGoUnderASteadyStreamMissAndRepeatNothing() throws Exception {
    AtomicBoolean streaming = new AtomicBoolean(true);
    AtomicInteger committed = new AtomicInteger();
    ExecutorService threads = Executors.newCachedThreadPool();
    try (TestHavuz havuz = new TestHavuz().database(APP, "pool_size=3").start();
        WireClient sender = SharedPostgres.direct().connect()) {
      Future<?> stream =
          threads.submit(
              () -> {
                while (streaming.get()) {
                  sender.query("NOTIFY stream, '" + (committed.get() + 1) + "'").orThrow();
                  committed.incrementAndGet();
                }
              });
      Callable<Boolean> follower = () -> followAgainAndAgain(havuz, committed);
      List<Future<Boolean>> followers = threads.invokeAll(List.of(follower, follower, follower));
      streaming.set(false);
      stream.get();
      for (Future<Boolean> done : followers) {
        done.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private static boolean followAgainAndAgain(TestHavuz havuz, AtomicInteger committed) {
    try (WireClient client = havuz.client().connect()) {
      for (int round = 0; round < 15; round++) {
        int before = committed.get();
        List<BackendMessage> heard = new ArrayList<>();
        client.query("LISTEN stream").orThrow().ofType('A').forEach(heard::add);
        // One more may have been committed, and not yet counted.
        int after = committed.get() + 1;
        client.query("SELECT 1").orThrow().ofType('A').forEach(heard::add);
        while (heard.size() < 20) {
          heard.add(client.read().orElseThrow());
        }
        client.query("UNLISTEN stream").orThrow().ofType('A').forEach(heard::add);
        List<Integer> numbers = heard.stream().map(n -> Integer.valueOf(payload(n))).toList();
        int first = numbers.get(0);
        assertThat(first).isBetween(before + 1, after + 1);
        for (int i = 1; i < numbers.size(); i++) {
          assertThat(numbers.get(i)).isEqualTo(numbers.get(i - 1) + 1);
        }
      }
    }
    return true;
  }

  @Test
  void aThousandClientsCostOneBackendUntilTheLastLeaves() {
    List<WireClient> clients = new ArrayList<>();
    try (TestHavuz havuz =
        new TestHavuz().setting("max_client_conn", 1100).database(APP, "pool_size=2").start()) {
      for (int i = 0; i < 1000; i++) {
        clients.add(havuz.client().connect());
        clients.get(i).query("LISTEN news").orThrow();
      }
      await().until(() -> havuz.poolCount(APP, "sv_active") == 1);
      SharedPostgres.execute("NOTIFY news, 'to all'");
      for (WireClient client : clients) {
        assertThat(payload(client.read().orElseThrow())).isEqualTo("to all");
        client.close();
      }
      await().until(() -> havuz.poolCount(APP, "sv_active") == 0);
    } finally {
      clients.forEach(WireClient::close);
    }
  }

  @Test
  void aLostListenerDisconnectsOnlyItsSubscribers() {
    try (TestHavuz havuz = new TestHavuz().start();
        WireClient first = havuz.client().connect();
        WireClient second = havuz.client().connect();
        WireClient bystander = havuz.client().connect()) {
      String listener = first.query("LISTEN news; SELECT pg_backend_pid()").value();
      first.query("SELECT 1").orThrow();
      second.query("LISTEN other").orThrow();
      second.query("SELECT 1").orThrow();

      Probes.terminate(listener);

      assertThat(first.readReply().sqlState()).isEqualTo("08006");
      assertThat(second.readReply().sqlState()).isEqualTo("08006");
      bystander.query("LISTEN news").orThrow();
      assertThat(bystander.query("NOTIFY news").types()).isEqualTo("CAZ");
    }
  }

  @Test
  void aReloadThatLeadsToAnotherServerDisconnectsSubscribers() {
    try (FaultRelay elsewhere = FaultRelay.to(SharedPostgres.server().port());
        TestHavuz havuz = new TestHavuz().start();
        WireClient client = havuz.client().connect()) {
      client.query("LISTEN news").orThrow();
      client.query("SELECT 1").orThrow();

      havuz.database(APP, elsewhere.port(), "").reload();

      assertThat(client.readReply().sqlState()).isEqualTo("08006");
    }
  }

  @Test
  void aSilentListenerCountsAsLost() {
    try (FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());
        TestHavuz havuz = new TestHavuz().database(APP, relay.port(), "").start();
        WireClient staying = havuz.client().connect();
        WireClient leaving = havuz.client().connect()) {
      for (WireClient client : List.of(staying, leaving)) {
        client.query("LISTEN news").orThrow();
        client.query("SELECT 1").orThrow();
      }
      havuz.admin("SET server_connect_timeout = 0.5").orThrow();
      relay.hold();
      leaving.send(Frontend.terminate());

      assertThat(staying.readReply().sqlState()).isEqualTo("08006");
      relay.release();
    }
  }

  @Test
  void aPoolOfOneRefusesToListen() {
    try (TestHavuz havuz = new TestHavuz().database(APP, "pool_size=1").start();
        WireClient client = havuz.client().connect()) {
      assertThat(client.query("LISTEN news").sqlState()).isEqualTo("53300");
      assertThat(client.request(extended("LISTEN news"), sync()).sqlState()).isEqualTo("53300");
      assertThat(client.query("NOTIFY news").types()).isEqualTo("CZ");
      Probes.assertServed(havuz.client());
    }
  }

  @Test
  void aClientThatDoesNotReadIsDroppedAndHoldsUpNobody() {
    try (TestHavuz havuz = new TestHavuz().start();
        WireClient deaf = havuz.client().connect();
        WireClient reader = havuz.client().connect()) {
      deaf.query("LISTEN news").orThrow();
      reader.query("LISTEN news").orThrow();
      String flood = "SELECT pg_notify('news', rpad(n::text, 7900)) FROM generate_series(1, 250) n";
      for (int i = 0; i < 20; i++) {
        assertThat(reader.query(flood).orThrow().ofType('A')).hasSize(250);
      }
      assertThat(deaf.readReply().disconnected()).isTrue();
    }
  }

  private static String payload(BackendMessage notification) {
    assertThat(notification.type()).isEqualTo('A');
    BodyReader body = notification.body();
    body.int32();
    body.cstring();
    return body.cstring();
  }
}
