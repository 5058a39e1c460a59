package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.refusal;
import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a client asks for at login follows it, and is what a reset returns to. */
class StartupSettingsTest {
  private static final String STATE =
      "SELECT current_user, current_setting('app.tenant'), current_setting('search_path'),"
          + " current_setting('work_mem'), current_setting('TimeZone')";
  private static final String AT_LOGIN = "other|ç 'ğ\\|public, \"A b\"|5MB|Asia/Tokyo";
  private static final String OPTIONS = "-c work_mem=5MB --role=other -c TimeZone=UTC";
  private static final String CHANGE =
      "SET ROLE NONE; SET app.tenant = 1; SET search_path = x; SET work_mem = 99; SET TIME ZONE 3";
  private static final List<String> RESETS =
      List.of(
          "DISCARD ALL",
          "RESET ALL; RESET ROLE -- done",
          "RESET SESSION AUTHORIZATION; RESET app.tenant; SET search_path TO DEFAULT;"
              + " RESET work_mem; SET TIME ZONE LOCAL");

  private static Script loggedIn() {
    return script()
        .startup("options", OPTIONS)
        .startup("app.tenant", "ç 'ğ\\")
        .startup("search_path", "public, \"A b\"")
        .startup("TimeZone", "Asia/Tokyo");
  }

  @Test
  void resetsReturnToThem() {
    Script script = loggedIn().query(STATE).returns(AT_LOGIN);
    RESETS.forEach(reset -> script.query(CHANGE).query(reset).query(STATE).returns(AT_LOGIN));
    script
        .query(CHANGE)
        .sync(extended("RESET ALL"), extended("RESET ROLE"), extended(STATE))
        .returns(AT_LOGIN)
        .query(CHANGE)
        .query("BEGIN; RESET ALL; " + STATE + "; ROLLBACK")
        .query(STATE)
        .query("RESET ALL; SELECT nothing")
        .fails("42703")
        .query(STATE)
        .verify();
  }

  @Test
  void aResetUnderAnotherEncodingKeepsTheirCharacters() {
    loggedIn()
        .query("SET client_encoding = LATIN1")
        .query("RESET app.tenant; SELECT length(current_setting('app.tenant'))")
        .returns("5")
        .sync(extended("RESET app.tenant"))
        .query("RESET ALL")
        .query(STATE)
        .returns(AT_LOGIN)
        .verify();
  }

  @Test
  void aCommitThatFailsAfterAResetIsReported() {
    script()
        .startup("work_mem", "5MB")
        .setup("CREATE TABLE late (n int UNIQUE INITIALLY DEFERRED)")
        .query("INSERT INTO late VALUES (1), (1); RESET ALL")
        .fails("23505")
        .verify();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResetInsideCodeReturnsToThem(boolean pinned) {
    String look = "SELECT current_setting('work_mem'), current_setting('app.tenant')";
    script()
        .startup("options", "-c work_mem=5MB -c app.tenant=7")
        .pinned(pinned)
        .query(pinned ? "SELECT pg_advisory_lock(1)" : "SELECT")
        .query("DO $$ BEGIN RESET ALL; END $$")
        .query(look)
        .returns("5MB|7")
        .query("SELECT FROM set_config('work_mem', NULL, false)")
        .query(look)
        .returns("5MB|7")
        .query(CHANGE)
        .sync(extended("DISCARD ALL"))
        .pinned(false)
        .query(look)
        .returns("5MB|7")
        .verify();
  }

  @Test
  void resetsReturnToThemInSessionMode() {
    try (TestHavuz havuz = new TestHavuz().setting("pool_mode", "session").start();
        WireClient client = havuz.client().parameter("options", OPTIONS).connect()) {
      for (String reset : RESETS) {
        client.query(CHANGE).orThrow();
        client.query(reset).orThrow();
        assertThat(client.query("SELECT current_user || current_setting('work_mem')").value())
            .as(reset)
            .isEqualTo("other5MB");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"work_mem, much, 22023", "no_such_setting, 1, 42704", "log_statement, all, 42501"})
  void aBadOneEndsTheLogin(String name, String value, String sqlState) {
    try (TestHavuz havuz = new TestHavuz().start()) {
      assertThat(refusal(havuz.client().parameter(name, value)).sqlState()).isEqualTo(sqlState);
    }
  }
}
