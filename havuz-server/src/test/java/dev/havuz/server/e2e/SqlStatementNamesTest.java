package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** SQL and the protocol share one namespace of prepared statements. */
class SqlStatementNamesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "DEALLOCATE pdo_stmt_i",
        "deallocate prepare PDO_STMT_I;",
        "/* why */ DEALLOCATE \"pdo_stmt_i\" -- done",
        "DEALLOCATE ALL",
        "DEALLOCATE PREPARE ALL",
        "DISCARD ALL"
      })
  void freesTheName(String command) {
    String name = "pdo_stmt_i";
    script()
        .as("b")
        .sync(parse(name, "SELECT 1"))
        .as("a")
        .sync(parse(name, "SELECT 1"))
        .query(command)
        .replies("CZ")
        .sync(run(name))
        .fails("26000")
        .sync(parse(name, "SELECT 2"), run(name))
        .returns("2")
        .sync(extended(command))
        .replies("12CZ")
        .sync(run(name))
        .fails("26000")
        .as("b")
        .sync(run(name))
        .returns("1")
        .verify();
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEALLOCATE old", "DEALLOCATE ALL", "DISCARD ALL"})
  void dropsOnlyWhatCameBeforeItInAPipeline(String command) {
    script()
        .sync(parse("old", "SELECT 1"))
        .pipeline(2, query(command), parse("new", "SELECT 1"), sync())
        .sync(run("new"), run("old"))
        .returns("1")
        .fails("26000")
        .sync(parse("old", "SELECT 1"))
        .sync(extended(command), parse("newer", "SELECT 1"), run("newer"), run("old"))
        .returns("1")
        .fails("26000")
        .sync(run("newer"))
        .returns("1")
        .verify();
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEALLOCATE s", "DEALLOCATE ALL", "DISCARD ALL"})
  void dropsNothingUnlessItRuns(String command) {
    script()
        .sync(parse("s", "SELECT 1"))
        .sync(parse("", command), bind("", ""))
        .sync(run("unknown"), extended(command))
        .fails("26000")
        .query("SELECT 1/0; " + command)
        .fails("22012")
        .query("BEGIN; SELECT 1/0")
        .fails("22012")
        .pipeline(3, query(command), query("ROLLBACK"), run("s"), sync())
        .fails("25P02")
        .returns("1")
        .sync(run("s"))
        .returns("1")
        .verify();
  }

  @Test
  void discardAllFailsInATransaction() {
    script()
        .sync(parse("s", "SELECT 1"))
        .query("BEGIN; DISCARD ALL")
        .fails("25001")
        .query("ROLLBACK")
        .sync(run("s"))
        .returns("1")
        .verify();
  }

  @Test
  void aRollbackDoesNotBringAStatementBack() {
    script()
        .sync(parse("s", "SELECT 1"))
        .query("BEGIN")
        .query("DEALLOCATE s")
        .query("ROLLBACK")
        .sync(run("s"))
        .fails("26000")
        .verify();
  }

  @Test
  void anUnknownName() {
    script()
        .sync(parse("S", "SELECT 1"))
        .query("DEALLOCATE S")
        .fails("26000")
        .query("EXECUTE S")
        .fails("26000")
        .as("b")
        .query("DEALLOCATE \"S\"")
        .fails("26000")
        .as("a")
        .query("DEALLOCATE \"S\"")
        .query("DEALLOCATE \"S\"")
        .fails("26000")
        .verify();
  }

  @Test
  void amongOtherStatementsOfAQuery() {
    script()
        .sync(parse("x", "SELECT 1"), parse("y", "SELECT 2"), parse("z", "SELECT 3"))
        .query(
            "SELECT 'DEALLOCATE z'; DEALLOCATE x; EXECUTE y; DEALLOCATE y; SELECT 1/0; DEALLOCATE z")
        .returns("DEALLOCATE z", "2")
        .fails("22012")
        .sync(run("z"), run("x"))
        .returns("3")
        .fails("26000")
        .sync(run("y"))
        .fails("26000")
        .verify();
  }

  @Test
  void aPreparedDeallocateActsEachTimeItRuns() {
    script()
        .sync(parse("drop", "DEALLOCATE s"), parse("s", "SELECT 1"))
        .sync(run("drop"))
        .sync(run("drop"))
        .fails("26000")
        .sync(parse("s", "SELECT 2"), run("drop"), run("s"))
        .replies("12CEZ")
        .fails("26000")
        .verify();
  }

  @Test
  void executeRunsAProtocolStatement() {
    script()
        .sync(parse("find", "SELECT v FROM t WHERE id = $1"), parse("clear", "DELETE FROM t"))
        .query("EXECUTE find(2)")
        .returns("two")
        .sync(parse("", "EXECUTE find(3)"), describeStatement(""), run(""))
        .returns("three")
        .query("EXPLAIN (COSTS OFF) EXECUTE clear")
        .query("EXECUTE clear")
        .replies("CZ")
        .verify();
  }

  @Test
  void errorsOfExecuteKeepTheirNamesAndPositions() {
    script()
        .sync(parse("s", "SELECT $1::int"))
        .query("EXECUTE s(1, 2)")
        .fails("42601")
        .query("EXECUTE s(missing)")
        .fails("42703")
        .verify();
  }

  @Test
  void prepareCannotTakeTheNameOfAProtocolStatement() {
    script()
        .sync(parse("s", "SELECT 1"))
        .query("PREPARE s AS SELECT 2")
        .fails("42P05")
        .sync(run("s"))
        .returns("1")
        .verify();
  }
}
