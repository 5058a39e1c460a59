package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.server.e2e.harness.SharedPostgres;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The parameters that PostgreSQL reports with ParameterStatus follow their client. */
class ReportedParametersTest {
  private static final String SHOW_ZONE = "SHOW TimeZone";
  private static final String SET_ZONE = "SET TimeZone = 'Asia/Tokyo'";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "application_name | it's \\ \"mine\"",
        "client_encoding | LATIN5",
        "DateStyle | German, DMY",
        "IntervalStyle | iso_8601",
        "standard_conforming_strings | off",
        "TimeZone | Europe/Istanbul"
      })
  void followsFromASetOrTheStartupPacket(String name, String value) {
    String formats = "SELECT to_timestamp(0), interval '1 day', chr(287), 'a\\tb'";
    script()
        .query("SET " + name + " = $v$" + value + "$v$")
        .as("b")
        .startup(name, value)
        .query(formats)
        .as("c")
        .query(formats)
        .as("a")
        .query("SHOW " + name)
        .returns(value)
        .sync(extended(formats))
        .as("b")
        .query("SHOW " + name)
        .returns(value)
        .verify();
  }

  @Test
  void readOnlyAppliesToTheFirstStatementAfterAHandOver() {
    assumeTrue(SharedPostgres.server().majorVersion() >= 14, "reported from version 14");
    script()
        .query("SET default_transaction_read_only = on")
        .as("b")
        .query("DELETE FROM t WHERE id = 1")
        .as("a")
        .query("DELETE FROM t")
        .fails("25006")
        .sync(extended("DELETE FROM t"))
        .fails("25006")
        .verify();
  }

  @Test
  void startupValuesAreReportedInTheServersSpelling() {
    script()
        .startup("timezone", "asia/tokyo")
        .startup("datestyle", "iso")
        .startup("client_encoding", "utf-8")
        .query(SHOW_ZONE)
        .returns("Asia/Tokyo")
        .verify();
  }

  @Test
  void aRollbackUndoesASet() {
    script()
        .query("BEGIN")
        .query(SET_ZONE)
        .query("ROLLBACK")
        .query(SET_ZONE + "; SELECT 1/0")
        .fails("22012")
        .sync(extended(SET_ZONE), extended("SELECT 1/0"))
        .fails("22012")
        .query("BEGIN")
        .query("SET LOCAL TimeZone = 'Asia/Tokyo'")
        .query("COMMIT")
        .query(SHOW_ZONE)
        .returns("UTC")
        .verify();
  }

  @Test
  void aFailureAfterAHandOverDoesNotUndoWhatFollowed() {
    script()
        .query(SET_ZONE)
        .pipeline(2, query("SELECT 1/0"), query(SHOW_ZONE))
        .fails("22012")
        .returns("Asia/Tokyo")
        .pipeline(2, query("ROLLBACK"), query(SHOW_ZONE))
        .returns("Asia/Tokyo")
        .pipeline(2, run("unknown"), sync(), query(SHOW_ZONE))
        .fails("26000")
        .returns("Asia/Tokyo")
        .verify();
  }

  @Test
  void aChangeToTheValueThatTheBackendHadIsStillReported() {
    script()
        .query(SET_ZONE)
        .as("b")
        .query(SET_ZONE)
        .as("c")
        .query("SELECT 1")
        .as("a")
        .query("RESET TimeZone")
        .as("b")
        .query(SET_ZONE)
        .as("c")
        .query("SET TimeZone = 'UTC'")
        .verify();
  }

  @Test
  void aChangeInsideAFunction() {
    script()
        .query("DO $$ BEGIN " + SET_ZONE + "; END $$")
        .sync(extended("SELECT set_config($1, $2, false)", "DateStyle", "SQL"))
        .query("SELECT to_timestamp(0)")
        .returns("01/01/1970 09:00:00 JST")
        .verify();
  }

  @ParameterizedTest
  @ValueSource(strings = {"RESET ALL", "DISCARD ALL"})
  void aResetIsFollowedToo(String reset) {
    script().query(SET_ZONE).query(reset).query(SHOW_ZONE).returns("UTC").verify();
  }

  @Test
  void aBadValueFailsAtTheSet() {
    script()
        .query("SET TimeZone = 'Nowhere/Land'")
        .fails("22023")
        .query(SHOW_ZONE)
        .returns("UTC")
        .verify();
  }
}
