package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.functionCall;
import static dev.havuz.testkit.wire.Frontend.query;

import org.junit.jupiter.api.Test;

class FunctionCallTest {
  // Built-in functions keep their OIDs from version to version.
  private static final int INT4PL = 177;
  private static final int INT4DIV = 154;
  private static final int SET_CONFIG = 2078;

  @Test
  void hasItsOwnReadyForQuery() {
    script()
        .pipeline(1, functionCall(INT4PL, "1", "2"))
        .replies("VZ")
        .pipeline(1, functionCall(INT4DIV, "1", "0"))
        .fails("22012")
        .pipeline(3, functionCall(INT4PL, "3", "4"), query("SELECT 1"), functionCall(1))
        .replies("VZTDCZEZ")
        .fails("42883")
        .verify();
  }

  @Test
  void joinsATransaction() {
    script()
        .query("BEGIN")
        .pipeline(1, functionCall(INT4DIV, "1", "0"))
        .fails("22012")
        .pipeline(1, functionCall(INT4PL, "1", "2"))
        .fails("25P02")
        .query("ROLLBACK")
        .verify();
  }

  @Test
  void isSkippedAfterAnExtendedError() {
    script()
        .sync(extended("SELECT 1/0"), functionCall(INT4PL, "1", "2"))
        .replies("1EZ")
        .fails("22012")
        .verify();
  }

  @Test
  void canChangeAParameter() {
    script()
        .pipeline(1, functionCall(SET_CONFIG, "TimeZone", "Asia/Tokyo", "false"))
        .as("b")
        .query("SHOW TimeZone")
        .returns("UTC")
        .as("a")
        .query("SHOW TimeZone")
        .returns("Asia/Tokyo")
        .verify();
  }
}
