package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing that one client leaves on a backend reaches the next. */
class StateIsolationTest {
  private static Script afterOneWhoLeft(String sql) {
    return script().pinned(true).query(sql).leave().as("b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SET work_mem = '9MB'; SET search_path = pg_catalog; SET app.tenant = '7'",
        "BEGIN; SELECT 1; SET work_mem = '9MB'; COMMIT",
        "SET work_mem = '9MB'; COMMIT; BEGIN; RESET work_mem; ROLLBACK",
        "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY",
        "SET ROLE " + SharedPostgres.OTHER_ROLE,
        "SELECT set_config('app.tenant', '7', false)",
        "UPDATE pg_settings SET setting = '9MB' WHERE name = 'work_mem'",
        "SELECT * FROM innocent"
      })
  void settingsAndRoles(String sql) {
    script()
        .setup(
            """
            CREATE VIEW innocent AS
            SELECT set_config('work_mem', '9MB', false) AS a, set_config('role', '%s', false) AS b
            """
                .formatted(SharedPostgres.OTHER_ROLE))
        .query(sql)
        .as("b")
        .query("SELECT 1/0")
        .fails("22012")
        .query("SELECT current_user, current_setting('work_mem')")
        .returns("app|4MB")
        .query("DELETE FROM t")
        .as("a")
        .leave()
        .verify();
  }

  @Test
  void aSettingMadeWithABoundValue() {
    script()
        .sync(extended("SELECT set_config($1, $2, false)", "work_mem", "9MB"))
        .as("b")
        .query("SHOW work_mem")
        .returns("4MB")
        .as("a")
        .leave()
        .verify();
  }

  @Test
  void aSettingMadeAtCommitTime() {
    script()
        .setup(
            """
            CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN SET work_mem = '9MB'; RETURN NULL; END $$;
            CREATE CONSTRAINT TRIGGER late AFTER DELETE ON t INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION late()
            """)
        .sync(extended("DELETE FROM t"))
        .as("b")
        .query("SHOW work_mem")
        .returns("4MB")
        .as("a")
        .leave()
        .verify();
  }

  @Test
  void aTemporaryTable() {
    afterOneWhoLeft("CREATE TEMP TABLE t AS SELECT 'secret' AS v")
        .query("SELECT v FROM t WHERE id = 1")
        .returns("one")
        .verify();
  }

  @Test
  void aHeldCursor() {
    afterOneWhoLeft("DECLARE c CURSOR WITH HOLD FOR SELECT 'secret'")
        .query("FETCH c")
        .fails("34000")
        .verify();
  }

  @Test
  void anAdvisoryLock() {
    afterOneWhoLeft("SELECT pg_advisory_lock(7)")
        .outside("SELECT pg_advisory_xact_lock(7)")
        .query("SELECT pg_advisory_unlock(7)")
        .returns("f")
        .verify();
  }

  @Test
  void aSubscription() {
    script()
        .listening(true)
        .query("LISTEN news")
        .leave()
        .as("b")
        .query("NOTIFY news, 'secret'")
        .replies("CZ")
        .verify();
  }

  @Test
  void aStatementPreparedInSql() {
    afterOneWhoLeft("PREPARE s AS SELECT 'secret'")
        .query("EXECUTE s")
        .fails("26000")
        .sync(run("s"))
        .fails("26000")
        .pinned(true)
        .query("PREPARE s AS SELECT 'mine'")
        .verify();
  }

  @Test
  void theRandomSeed() {
    String seed = "SELECT setseed(0.5)";
    SharedPostgres.execute(seed);
    String predicted = SharedPostgres.execute("SELECT random()").value();
    try (TestHavuz havuz = new TestHavuz().database("app", "pool_size=1").start();
        WireClient next = havuz.client().connect()) {
      try (WireClient seeder = havuz.client().connect()) {
        seeder.query(seed).orThrow();
      }

      assertThat(next.query("SELECT random()").value()).isNotEqualTo(predicted);
    }
  }

  /** The server skips only as far as the first Sync. */
  @Test
  void nothingOfAPipelineRunsBehindAFenceThatFails() {
    SharedPostgres.resetSchema();
    SharedPostgres.execute("CREATE TABLE runs ()");
    try (TestHavuz havuz = new TestHavuz().database("app", "pool_size=1").start();
        WireClient client = havuz.client().connect();
        WireClient loader = havuz.client().connect()) {
      client.query("SET plpgsql.print_strict_params = 'refused once loaded'").orThrow();
      loader.query("DO 'BEGIN END'").orThrow();

      client.send(extended("SELECT 1"), sync(), query("ROLLBACK; INSERT INTO runs DEFAULT VALUES"));

      assertThat(client.readReply().value()).isEqualTo("1");
      client.readReply().orThrow();
      assertThat(client.query("SELECT count(*) FROM runs").value()).isEqualTo("1");
    }
  }

  @Test
  void theLastValueOfASequence() {
    script()
        .setup("CREATE TABLE counted (n serial)")
        .query("INSERT INTO counted DEFAULT VALUES")
        .as("b")
        .query("SELECT lastval()")
        .fails("55000")
        .query("SELECT currval('counted_n_seq')")
        .fails("55000")
        .verify();
  }
}
