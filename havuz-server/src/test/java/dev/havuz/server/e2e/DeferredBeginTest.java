package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.awaitWaiting;
import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A BEGIN is answered without a backend once the server has accepted one like it. */
class DeferredBeginTest {
  private static final String APP = SharedPostgres.DATABASE;
  private static final String CHARACTERISTICS =
      "SELECT current_setting('transaction_isolation'), current_setting('transaction_read_only')";

  /** The first round teaches the pooler the commands, and the later ones are deferred. */
  private static Script inRounds(Consumer<Script> round) {
    Script script = script();
    for (int i = 0; i < 3; i++) {
      round.accept(script);
    }
    return script;
  }

  @ParameterizedTest
  @ValueSource(strings = {"begin;", "START TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY"})
  void byQueryAndByParse(String begin) {
    inRounds(
            s ->
                s.query(begin)
                    .query(CHARACTERISTICS)
                    .query("COMMIT")
                    .sync(extended(begin))
                    .sync(extended(CHARACTERISTICS))
                    .sync(extended("END"))
                    .sync(parse("b", begin), run("b"))
                    .query("ROLLBACK")
                    .sync(run("b"))
                    .sync(extended("COMMIT"))
                    .sync(Frontend.closeStatement("b"))
                    .query(begin)
                    .query(begin)
                    .replies("NCZ")
                    .query("ABORT"))
        .verify();
  }

  @Test
  void setTransactionAndSetLocalGoWithIt() {
    inRounds(
            s ->
                s.query("BEGIN")
                    .query("SET LOCAL app.tenant = '7'")
                    .query("COMMIT")
                    .query("BEGIN READ ONLY")
                    .query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                    .sync(extended("SET LOCAL app.tenant = '8'"))
                    .query(CHARACTERISTICS + ", current_setting('app.tenant')")
                    .returns("repeatable read|on|8")
                    .query("DELETE FROM t")
                    .fails("25006")
                    .query("COMMIT")
                    .query("SELECT current_setting('app.tenant')")
                    .returns(""))
        .verify();
  }

  @Test
  void aFaultyValueFailsAtItsOwnCommand() {
    Script script =
        inRounds(s -> s.query("BEGIN").query("SET LOCAL app.tenant = 'x'").query("END"));
    for (String value :
        List.of(
            "B'01'",
            "X'1F'",
            "N'x'",
            "'open",
            "$$open",
            "'x' /* open",
            "U&'x' UESCAPE '+'",
            "$1")) {
      script.query("BEGIN").query("SET LOCAL app.tenant = " + value).query("END");
    }
    script.query("BEGIN /* open").withoutExpectations().verify();
  }

  @Test
  void theFirstStatementFailsOrSucceedsInsideTheTransaction() {
    inRounds(
            s ->
                s.query("BEGIN")
                    .query("SELEC")
                    .fails("42601")
                    .query("SELECT 1")
                    .fails("25P02")
                    .query("COMMIT")
                    .query("BEGIN")
                    .query("VACUUM t")
                    .fails("25001")
                    .query("ROLLBACK")
                    .query("BEGIN")
                    .query("")
                    .sync()
                    .query("SAVEPOINT s")
                    .query("ROLLBACK")
                    .query("BEGIN")
                    .query("COMMIT AND CHAIN")
                    .query("DELETE FROM t")
                    .query("ROLLBACK")
                    .query("BEGIN")
                    .query("DISCARD ALL")
                    .fails("25001")
                    .query("ROLLBACK")
                    .sync(parse("", "SELECT count(*) FROM t"))
                    .query("BEGIN")
                    .sync(run(""))
                    .fails("26000")
                    .query("ROLLBACK")
                    .pipeline(3, query("BEGIN"), query("DELETE FROM t"), query("ROLLBACK"))
                    .query("SELECT count(*) FROM t")
                    .returns("3"))
        .verify();
  }

  @Test
  void anEmptyTransactionTakesNoBackend() {
    try (TestHavuz havuz = poolOfOne();
        WireClient client = practised(havuz);
        WireClient holder = havuz.client().connect()) {
      begin(holder);
      assertThat(client.query("BEGIN").status()).isEqualTo('T');
      assertThat(client.query("COMMIT").tags()).containsExactly("COMMIT");
    }
  }

  @Test
  void anEmptyTransactionCanEndWhileItWaitsForABackend() {
    try (TestHavuz havuz = poolOfOne();
        WireClient client = practised(havuz);
        WireClient holder = havuz.client().connect()) {
      begin(holder);
      client.query("BEGIN").orThrow();
      awaitWaiting(havuz, APP, 1);

      assertThat(client.query("ROLLBACK").status()).isEqualTo('I');
      awaitWaiting(havuz, APP, 0);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "UNNAMED"})
  void aCancelInTheQueueFailsTheTransaction(Protocol protocol) {
    SharedPostgres.resetSchema();
    try (TestHavuz havuz = poolOfOne();
        WireClient client = practised(havuz);
        WireClient holder = havuz.client().connect()) {
      Bytes delete = protocol.request("DELETE FROM t WHERE id = $1", 1);
      begin(holder);
      client.query("BEGIN").orThrow();
      client.send(delete);
      awaitWaiting(havuz, APP, 1);
      client.cancel();

      Reply canceled = client.readReply();
      assertThat(canceled.sqlState()).isEqualTo("57014");
      assertThat(canceled.status()).isEqualTo('E');
      holder.query("COMMIT").orThrow();
      assertThat(client.request(delete).sqlState()).isEqualTo("25P02");
      assertThat(client.query("COMMIT").tags()).containsExactly("ROLLBACK");
      assertThat(client.query("SELECT count(*) FROM t").value()).isEqualTo("3");
    }
  }

  @Test
  void anIdleTransactionReachesTheServerAndItsTimeOut() {
    try (TestHavuz havuz = poolOfOne();
        WireClient client = practised(havuz)) {
      client.query("SET idle_in_transaction_session_timeout = '200ms'").orThrow();
      client.query("BEGIN").orThrow();

      assertThat(client.readReply().sqlState()).isEqualTo("25P03");
    }
  }

  @Test
  void aTransactionOutlivesABackendThatItHasNotUsed() {
    SharedPostgres.resetSchema();
    try (TestHavuz havuz = poolOfOne();
        WireClient client = practised(havuz);
        WireClient holder = havuz.client().connect()) {
      String backend = begin(holder);
      client.query("BEGIN").orThrow();
      client.send(query("DELETE FROM t"));
      awaitWaiting(havuz, APP, 1);

      Probes.terminate(backend);

      assertThat(client.readReply().orThrow().status()).isEqualTo('T');
      assertThat(client.query("ROLLBACK; SELECT count(*) FROM t").value()).isEqualTo("3");
    }
  }

  @Test
  void aSettingThatOneBackendRefusesAfterAllIsMadeOnAnother() {
    assumeTrue(SharedPostgres.server().majorVersion() >= 15, "earlier versions reserve no prefix");
    String set = "SET LOCAL plpgsql.made_up = 'deferred'";
    try (TestHavuz havuz = poolOfOne();
        WireClient client = practised(havuz)) {
      List.of("BEGIN", set, "COMMIT").forEach(sql -> client.query(sql).orThrow());
      client.query("DO 'BEGIN END'").orThrow();
      String refusing = Probes.backendOf(client);

      List.of("BEGIN", set).forEach(sql -> client.query(sql).orThrow());

      assertThat(client.query("SHOW plpgsql.made_up").value()).isEqualTo("deferred");
      assertThat(Probes.backendOf(client)).isNotEqualTo(refusing);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SET app.tenant = 7",
        "SET SESSION \"App\".Tenant TO 'it''s';",
        "SET app.tenant = 007",
        "SET app.tenant = 1.50",
        "SET app.tenant = ''",
        "SET app.tenant = 'Iğdır'",
        "SET LOCAL app.tenant = 'x'",
        "SELECT set_config('app.tenant', 'x', true)",
        "/* orm */ select pg_catalog.set_config('APP.tenant'::text, 'x'::varchar, FALSE) AS \"Tenant\"",
        "SELECT set_config('app.tenant', 'long'::varchar(2), false)",
        "SELECT set_config('app.tenant', 'x', false) WHERE false",
        "SELECT set_config('app.tenant', NULL, false)"
      })
  void aCustomSettingIsAnsweredAsTheServerWould(String set) {
    String read = "SELECT current_setting('app.tenant')";
    inRounds(
            s -> {
              s.query("SET app.tenant = 'before'").query(set).query(read);
              s.query("SET app.tenant = 'before'").sync(extended(set)).query(read);
              s.query("BEGIN").sync(extended(set)).query(read).query("ROLLBACK").query(read);
              s.query("BEGIN").query(set).query("COMMIT").query(read);
            })
        .verify();
  }

  @Test
  void aCallWithBoundValuesCountsAsTheFirstQuery() {
    String set = "SELECT set_config($1, $2, true)";
    inRounds(
            s -> {
              s.query("BEGIN").sync(extended(set, "app.tenant", "7")).returns("7");
              s.query("SHOW app.tenant").returns("7").query("COMMIT");
              s.query("BEGIN")
                  .query("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
                  .query("COMMIT");
              s.query("BEGIN").sync(extended(set, "app.tenant", "8"));
              s.query("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
                  .fails("25001")
                  .query("COMMIT");
            })
        .verify();
  }

  @ParameterizedTest
  @CsvSource({
    "BEGIN ISOLATION LEVEL REPEATABLE READ, RESET ALL",
    "BEGIN, SET default_transaction_isolation = 'repeatable read'"
  })
  void aCallTakesTheSnapshotOfAStricterLevel(String begin, String before) {
    inRounds(
            s -> {
              s.query(before).outside("UPDATE t SET v = 'old'").query(begin);
              s.query("SELECT set_config('app.tenant', '7', true)")
                  .outside("UPDATE t SET v = 'new'");
              s.query("SELECT v FROM t WHERE id = 1").returns("old").query("COMMIT");
            })
        .verify();
  }

  @Test
  void aTenantIsSetWithoutABackend() {
    List<String> commands =
        List.of(
            "SET app.tenant = 1", "BEGIN", "SELECT set_config('app.tenant', '2', true)", "COMMIT");
    try (TestHavuz havuz = poolOfOne();
        WireClient client = havuz.client().connect()) {
      // A verdict that has run out is renewed on a backend.
      await()
          .until(
              () -> {
                String before = assignments(havuz);
                commands.forEach(sql -> client.query(sql).orThrow());
                return assignments(havuz).equals(before);
              });
      assertThat(client.query("SHOW app.tenant").value()).isEqualTo("1");
    }
  }

  private static String assignments(TestHavuz havuz) {
    return havuz.admin("SHOW STATS").records().stream()
        .filter(row -> APP.equals(row.get("database")))
        .findFirst()
        .orElseThrow()
        .get("total_server_assignment_count");
  }

  private static TestHavuz poolOfOne() {
    return new TestHavuz().database(APP, "pool_size=1").start();
  }

  private static WireClient practised(TestHavuz havuz) {
    WireClient client = havuz.client().connect();
    client.query("BEGIN").orThrow();
    client.query("COMMIT").orThrow();
    return client;
  }
}
