package dev.havuz.server.launcher;

import static dev.havuz.server.e2e.harness.Polling.await;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * All that a client can grow, against one pooler that believes it has 128 MiB of memory. After each
 * attempt, a bystander still has its session.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SmallHeapIT {
  private static final String LONG_COMMENT = "/*" + "x".repeat(200_000) + "*/";

  private final TestHavuz files =
      new TestHavuz().setting("default_pool_size", 4).setting("listen_backlog", 2048).writeFiles();
  private Launched havuz;
  private WireClient bystander;

  @BeforeAll
  void start() throws IOException {
    ProcessBuilder command = Launched.command(files.configFile());
    command.environment().put("HAVUZ_JAVA_OPTS", "-XX:MaxRAM=128m");
    havuz = Launched.start(command, files.folder());
    bystander = havuz.client().connect();
    bystander.request(parse("mine", "SHOW work_mem"), sync()).orThrow();
    bystander.query("SET work_mem = '7MB'").orThrow();
  }

  @AfterEach
  void othersAreStillServed() throws IOException {
    assertThat(havuz.output()).doesNotContain("ERROR", "OutOfMemoryError");
    assertThat(bystander.request(run("mine"), sync()).value()).isEqualTo("7MB");
  }

  @AfterAll
  void stop() {
    bystander.close();
    havuz.close();
    files.close();
  }

  @Test
  void manyStatements() throws IOException {
    assertThat(endOf(i -> Bytes.concat(times(500, n -> parse(i + "s" + n, "SELECT 1")), sync())))
        .hasMessageMatching(
            "FATAL 54000: the session has more than . MiB of prepared statements.*");
  }

  @Test
  void longStatementsInOnePipeline() throws IOException {
    try (WireClient client = havuz.client().connect()) {
      CompletableFuture.runAsync(
          () -> IntStream.range(0, 500).forEach(i -> client.send(parse("s" + i, longSql(i)))));

      assertThat(client.readReply().sqlState()).isEqualTo("54000");
    }
  }

  @Test
  void statementsMadeBySql() throws IOException {
    assertThat(endOf(i -> query("PREPARE s" + i + " AS " + longSql(i))).sqlState())
        .isEqualTo("54000");
  }

  @Test
  void longStatementsThatAreClosedAgainDoNotAddUp() throws IOException {
    try (WireClient client = havuz.client().connect()) {
      Bytes round = times(200, i -> Bytes.concat(parse("s", longSql(i)), closeStatement("s")));
      client.request(round, times(200, i -> parse("", longSql(i))), sync()).orThrow();
    }
  }

  @Test
  void manyNamesInOneTransaction() throws IOException {
    try (WireClient client = havuz.client().connect()) {
      client.query("BEGIN").orThrow();
      for (int i = 0; i < 20; i++) {
        String aliases = joined(30_000, ";SELECT 1 AS a" + i + "_%d");
        // The server refuses the text as a whole, which saves it running the statements.
        assertThat(client.query(aliases + "(").sqlState()).isEqualTo("42601");
      }
    }
  }

  @Test
  void manySettings() throws IOException {
    assertThat(endOf(i -> query(joined(300, "SET app.n" + i + "_%d = 1;"))))
        .hasMessage("FATAL 54000: the session has more than 1000 settings");
  }

  @Test
  void longSettings() throws IOException {
    assertThat(endOf(i -> query("SELECT set_config('app.n" + i + "', repeat('x', 200000), false)")))
        .hasMessageContainingAll("54000", "statements and settings");
  }

  @Test
  void longSettingsAllAtOnce() throws IOException {
    String sets = joined(300, "SELECT set_config('app.m%d', repeat('x', 200000), false) IS NULL;");

    assertThat(endOf(i -> query(sets))).hasMessageContainingAll("54000", "state to read back");
  }

  @Test
  void manyChannels() throws IOException {
    assertThat(endOf(i -> query(joined(10_001, "LISTEN c%d;"))))
        .hasMessage("FATAL 54000: the session has more than 10000 channels");
  }

  @Test
  void notificationsForAClientInATransaction() throws IOException {
    try (WireClient client = havuz.client().connect()) {
      client.query("LISTEN news").orThrow();
      client.query("BEGIN; SELECT 1").orThrow();

      SharedPostgres.execute(
          "SELECT pg_notify('news', i || repeat('x', 7000)) FROM generate_series(1, 6000) i");

      assertThat(client.readReply().error().orElseThrow())
          .hasMessageContainingAll("54000", "notifications are waiting");
    }
  }

  @Test
  void aPipelineWhoseAnswersAreNeverRead() throws IOException {
    try (WireClient client = havuz.client().connect()) {
      Bytes requests = times(1000, i -> query("SELECT repeat('x', 1000) -- " + "y".repeat(1000)));

      client.assertStalls(
          Duration.ofMillis(500),
          () -> IntStream.range(0, 500).forEach(i -> client.send(requests)));
    }
  }

  @Test
  void aResultOfTwoGigabytesThatIsNotRead() throws IOException {
    String blocked = "SELECT FROM pg_stat_activity WHERE wait_event = 'ClientWrite'";
    try (WireClient client = havuz.client().connect()) {
      client.send(query("SELECT repeat('x', 1000000) FROM generate_series(1, 2000)"));

      await()
          .during(Duration.ofMillis(300))
          .until(() -> !SharedPostgres.execute(blocked).rows().isEmpty());
    }
  }

  @Test
  void loginsThatNeverFinish() throws IOException {
    Bytes almostAll = Bytes.concat(Bytes.int32(10_000), Bytes.text("x".repeat(9000)));
    WireClient.Builder login = havuz.client();
    List<WireClient> stalled = new ArrayList<>();
    try {
      // The limit is 1,024 beyond max_client_conn, and a burst that crosses it loses a few more.
      while (stalled.size() < 1124 || attempt(login).equals("00000")) {
        assertThat(stalled).hasSizeLessThan(2000);
        stalled.add(login.open());
        offer(stalled.get(stalled.size() - 1), almostAll);
      }
      havuz.awaitOutput("no more connections allowed (max_client_conn)");
      othersAreStillServed();
    } finally {
      stalled.forEach(WireClient::close);
    }
    await().until(() -> attempt(login).equals("00000"));
  }

  @Test
  void longQueriesThatNeverFinish() throws IOException {
    Bytes almostAll =
        Bytes.concat(Bytes.text("Q"), Bytes.int32(1_000_000), Bytes.repeat(" ", 900_000));
    WireClient.Builder login = havuz.client();
    List<WireClient> stalled = Stream.generate(login::connect).limit(80).toList();
    try {
      for (WireClient client : stalled) {
        offer(client, almostAll);
      }

      havuz.awaitOutput("pooler error: the pooler is out of memory for large requests");
      assertThat(bystander.query("SELECT repeat('x', 500000)").value()).hasSize(500_000);
    } finally {
      stalled.forEach(WireClient::close);
    }
    await().until(this::isAlone);
    bystander.query(longSql(0)).orThrow();
  }

  @Test
  void clientsThatFillTheHeapTogether() throws IOException {
    WireClient.Builder login = havuz.client();
    List<WireClient> hoarders = new ArrayList<>();
    try {
      Reply reply = bystander.greeting();
      for (int i = 0; i < 500 && reply.error().isEmpty(); i++) {
        if (i % 10 == 0) {
          hoarders.add(0, login.attempt());
          reply = hoarders.get(0).greeting();
        } else {
          offer(hoarders.get(0), parse("s" + i, longSql(i)), sync());
          reply = hoarders.get(0).readReply();
        }
      }
      assertThat(reply.sqlState()).isEqualTo("53200");
    } finally {
      hoarders.forEach(WireClient::close);
    }
    await().until(() -> attempt(login).equals("00000"));
  }

  /** Makes one request after another, and returns the error that ends the session. */
  private ServerError endOf(IntFunction<Bytes> requests) throws IOException {
    try (WireClient client = havuz.client().connect()) {
      for (int i = 0; i < 1000; i++) {
        offer(client, requests.apply(i));
        Reply reply = client.readReply();
        if (reply.disconnected()) {
          return reply.error().orElseThrow();
        }
        reply.orThrow();
      }
      throw new AssertionError("no limit was met");
    }
  }

  /** For a session that may end while the request is being written. */
  private static void offer(WireClient client, Bytes... request) {
    try {
      client.send(request);
    } catch (UncheckedIOException closed) {
      // The reason is there to be read.
    }
  }

  private boolean isAlone() throws IOException {
    try (WireClient console = havuz.client().user("admin").database("pgbouncer").connect()) {
      return console.query("SHOW CLIENTS").rows().size() == 2;
    }
  }

  private static String attempt(WireClient.Builder login) {
    try (WireClient client = login.attempt()) {
      return client.greeting().disconnected() && client.greeting().error().isEmpty()
          ? "closed"
          : client.greeting().sqlState();
    }
  }

  private static String longSql(int number) {
    return "SELECT " + number + LONG_COMMENT;
  }

  private static Bytes times(int count, IntFunction<Bytes> message) {
    return Bytes.concat(IntStream.range(0, count).mapToObj(message).toList());
  }

  private static String joined(int count, String format) {
    return IntStream.range(0, count).mapToObj(format::formatted).collect(Collectors.joining());
  }
}
