package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** SHOW LEAKS, HOLDERS, QUERIES and ADVICE, each on the situation that it is for. */
class MonitorTest {
  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz().database("app", "pool_size=1").setting("stats_period", 1);

  private final List<WireClient> clients = new ArrayList<>();

  @BeforeEach
  void resetSchema() {
    SharedPostgres.resetSchema();
  }

  @AfterEach
  void disconnect() {
    clients.forEach(WireClient::close);
  }

  @Test
  void aLeakIsLoggedOnceAndListedWhileItLasts() {
    havuz.database("app", "pool_size=2").setting("leak_detection_threshold", "0.1").start();
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.list = new CopyOnWriteArrayList<>();
    log.start();
    Logger logger = (Logger) LoggerFactory.getLogger("dev.havuz.server.monitor");
    logger.addAppender(log);
    try {
      WireClient idler = connect();
      WireClient pinner = connect();
      idler.query("BEGIN; UPDATE t SET v = 'secret' WHERE id = 1").orThrow();
      await().until(() -> show("LEAKS").size() == 1);
      pinner
          .request(
              Frontend.extended("SELECT pg_advisory_lock(hashtext($1))", "secret"), Frontend.sync())
          .orThrow();
      await().until(() -> show("LEAKS").size() == 2);

      assertThat(show("LEAKS").get(0))
          .containsEntry("user", "app")
          .containsEntry("addr", "127.0.0.1")
          .containsEntry("application_name", "shop")
          .containsEntry("reason", "idle in transaction")
          .containsEntry("statement", "BEGIN; UPDATE t SET v = ? WHERE id = ?");
      assertThat(show("LEAKS").get(1))
          .containsEntry("reason", "pinned by advisory lock")
          .containsEntry("statement", "SELECT pg_advisory_lock(hashtext($1))");
      assertThat(show("HOLDERS"))
          .extracting(row -> row.get("state"))
          .containsExactly("idle in transaction", "idle");

      idler.query("ROLLBACK").orThrow();
      pinner.query("SELECT pg_advisory_unlock_all()").orThrow();
      await().until(() -> show("LEAKS").isEmpty());
      assertThat(log.list)
          .extracting(ILoggingEvent::getFormattedMessage)
          .hasSize(2)
          .allMatch(line -> line.contains("possible leak") && !line.contains("secret"));
    } finally {
      logger.detachAppender(log);
    }
  }

  @Test
  void runsOfAStatementAreAddedUpWhateverTheirValues() {
    havuz.start();
    List<WireClient> two = List.of(connect(), connect());
    for (int i = 0; i < 40; i++) {
      two.get(i % 2).query("SELECT v FROM t WHERE id = " + i).orThrow();
    }
    two.get(0).query("SELECT pg_sleep(0.05), pg_advisory_xact_lock(1)").orThrow();
    two.get(0)
        .request(Frontend.extended("UPDATE t SET v = $1", "secret"), Frontend.sync())
        .orThrow();

    Map<String, Map<String, String>> rows =
        show("QUERIES").stream().collect(Collectors.toMap(row -> row.get("statement"), row -> row));
    assertThat(rows).hasSize(3);
    assertThat(rows.get("SELECT v FROM t WHERE id = ?"))
        .containsEntry("calls", "40")
        .containsEntry("kind", "read")
        .containsEntry("inert", "yes");
    assertThat(rows.get("UPDATE t SET v = $1"))
        .containsEntry("kind", "other")
        .containsEntry("inert", "no");
    Map<String, String> sleep = rows.get("SELECT pg_sleep(?), pg_advisory_xact_lock(?)");
    assertThat(sleep).containsEntry("slowest_in", "app").containsEntry("inert", "no");
    assertThat(Long.parseLong(sleep.get("total_time"))).isGreaterThanOrEqualTo(50_000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER ROLE app PASSWORD \"secret\"",
        "UPDATE t SET v = \"secret\"",
        "UPDATE t SET v = 'it's a secret, isn't it'"
      })
  void aValueThatIsQuotedWronglyIsNotShown(String sql) {
    havuz.start();
    WireClient client = connect();
    client.request(Frontend.extended(sql), Frontend.sync());
    client.query("BEGIN").orThrow();
    client.query(sql);

    assertThat(show("HOLDERS")).extracting(row -> row.get("statement")).containsOnly("(unknown)");
    assertThat(show("QUERIES").toString()).doesNotContain("secret");
  }

  @Test
  void aQueueForQuickWorkMeansThatThePoolIsTooSmall() {
    havuz.start();
    List<WireClient> crowd = Stream.generate(this::connect).limit(8).toList();
    crowd.forEach(client -> client.send(Frontend.query("SELECT pg_sleep(0.003)")));
    await()
        .until(
            () -> {
              for (WireClient client : crowd) {
                client.readReply().orThrow();
                client.send(Frontend.query("SELECT pg_sleep(0.003)"));
              }
              return findings().equals(List.of("pool_too_small"));
            });
  }

  @Test
  void backendsThatAreNeverUsedMeanThatThePoolIsTooLarge() {
    havuz.database("app", "pool_size=6 min_pool_size=6").start();
    connect().query("SELECT 1").orThrow();

    assertThat(evidenceOfOnly("pool_too_large")).contains("nobody waited");
  }

  @Test
  void aQueueBehindASlowQueryIsBlamedOnIt() {
    havuz.start();
    WireClient slow = queueBehind("SELECT pg_sleep(30)");
    try {
      await()
          .until(
              () -> evidenceOfOnly("slow_queries"),
              evidence ->
                  evidence.matches(
                      "Clients waited.* ms\\. The longest .*SELECT pg_sleep\\(\\?\\)"));
    } finally {
      slow.cancel();
    }
  }

  @Test
  void aQueueBehindALockIsBlamedOnWhoHoldsIt() {
    havuz.start();
    try (WireClient blocker = SharedPostgres.direct().connect()) {
      blocker.query("BEGIN; UPDATE t SET v = 'held'").orThrow();
      queueBehind("UPDATE t SET v = 'wanted'");

      assertThat(evidenceOfOnly("lock_waits")).contains("1 of 1", "pids " + blocker.pid());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"max_db_connections", "max_server_connections"})
  void noConnectionIsOpenedBeyondACapToAskAboutLocks(String cap) {
    havuz.setting(cap, 1).start();
    try (Gate gate = new Gate()) {
      queueBehind(gate.query());

      assertThat(evidenceOfOnly("slow_queries")).contains("the server could not be asked");
    }
  }

  @Test
  void aQueueBehindAnIdleTransactionIsBlamedOnIt() {
    havuz.start();
    queueBehind("BEGIN; SELECT v FROM t");

    assertThat(evidenceOfOnly("idle_transactions")).contains("\"shop\"", "SELECT v FROM t");
  }

  @Test
  void aQueueBehindAPinIsBlamedOnIt() {
    havuz.start();
    queueBehind("CREATE TEMP TABLE scratch (i int)");

    assertThat(evidenceOfOnly("pinned_backends")).contains("CREATE TEMP TABLE scratch");
  }

  @Test
  void onlyATenantThatIsSetForTheSessionIsPointedOut() {
    havuz.start();
    WireClient client = connect();
    client
        .query("BEGIN; SET LOCAL app.careful = 'a'; SELECT current_setting('app.careful'); COMMIT")
        .orThrow();
    client.query("SET app.tenant = 'secret'").orThrow();
    client.query("SELECT current_setting('app.tenant')").orThrow();

    assertThat(evidenceOfOnly("session_tenant"))
        .contains("app.tenant")
        .doesNotContain("careful", "secret");
  }

  /** Has one client take the only backend with this SQL, and another wait. Returns the first. */
  private WireClient queueBehind(String sql) {
    WireClient holder = connect();
    WireClient waiter = connect();
    holder.send(Frontend.query(sql));
    await().until(() -> show("HOLDERS").stream().anyMatch(row -> !row.get("statement").isEmpty()));
    waiter.send(Frontend.query("SELECT 1"));
    return holder;
  }

  private String evidenceOfOnly(String finding) {
    return await()
        .until(
            () -> show("ADVICE"),
            rows -> rows.size() == 1 && finding.equals(rows.get(0).get("finding")))
        .get(0)
        .get("evidence");
  }

  private List<String> findings() {
    return show("ADVICE").stream().map(row -> row.get("finding")).toList();
  }

  private List<Map<String, String>> show(String view) {
    return havuz.admin("SHOW " + view).orThrow().records();
  }

  private WireClient connect() {
    WireClient client = havuz.client().parameter("application_name", "shop").connect();
    clients.add(client);
    return client;
  }
}
