package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;

import dev.havuz.server.e2e.harness.Script;
import org.junit.jupiter.api.Test;

/** Named statements of the protocol: they follow their client, and fail as PostgreSQL's do. */
class PreparedStatementTest {
  private static final String LOOKUP = "SELECT v FROM t WHERE id = $1";
  private static final int INT8 = 20;

  @Test
  void followsItsClient() {
    Script script = script().sync(parse("s", LOOKUP));
    // The sixth run is the first that may use a generic plan.
    for (int i = 0; i < 7; i++) {
      script.sync(describeStatement("s"), run("s", "2")).returns("two");
    }
    script.verify();
  }

  @Test
  void eachClientHasItsOwnNames() {
    script()
        .sync(parse("s", "SELECT 'a'"))
        .as("b")
        .sync(run("s"))
        .fails("26000")
        .sync(parse("s", "SELECT 'b'"))
        .as("a")
        .sync(run("s"))
        .returns("a")
        .sync(closeStatement("s"))
        .as("b")
        .sync(run("s"))
        .returns("b")
        .leave()
        .as("c")
        .sync(run("s"))
        .fails("26000")
        .verify();
  }

  @Test
  void oneTextUnderSeveralNames() {
    script()
        .sync(parse("x", LOOKUP), parse("y", LOOKUP))
        .as("b")
        .sync(parse("z", LOOKUP), closeStatement("z"))
        .as("a")
        .sync(closeStatement("x"), run("y", "1"))
        .returns("one")
        .sync(run("x", "1"))
        .fails("26000")
        .verify();
  }

  @Test
  void declaredTypesMakeAnotherStatement() {
    String text = "SELECT pg_typeof($1 + 1)";
    script()
        .sync(parse("inferred", text), parse("declared", text, INT8))
        .sync(run("declared", "1"), run("inferred", "1"))
        .returns("bigint", "integer")
        .verify();
  }

  @Test
  void aDuplicateName() {
    script()
        .sync(parse("s", "SELECT 1"))
        .sync(parse("s", "SELECT 1"))
        .fails("42P05")
        .sync(parse("s", "SELECT 2"))
        .fails("42P05")
        .sync(parse("s", "SELEKT"))
        .fails("42601")
        .sync(parse("s", "SELECT * FROM missing"))
        .fails("42P01")
        .sync(parse("new", "SELECT 3"), parse("new", "SELECT 3"))
        .replies("1EZ")
        .fails("42P05")
        .sync(run("s"), run("new"))
        .returns("1", "3")
        .verify();
  }

  @Test
  void anUnknownName() {
    script()
        .sync(run("s"), extended("SELECT 1"))
        .replies("EZ")
        .fails("26000")
        .sync(describeStatement("s"))
        .fails("26000")
        .sync(closeStatement("s"))
        .replies("3Z")
        .verify();
  }

  @Test
  void aFaultyNameAbortsTheTransaction() {
    script()
        .query("BEGIN")
        .sync(run("s"))
        .fails("26000")
        .query("SELECT 1")
        .fails("25P02")
        .query("ROLLBACK; BEGIN")
        .sync(parse("s", "SELECT 1"), parse("s", "SELECT 1"))
        .fails("42P05")
        .query("COMMIT")
        .verify();
  }

  @Test
  void errorsQuoteTheNameThatTheClientChose() {
    script()
        .sync(parse("s", LOOKUP))
        .sync(run("s"))
        .fails("08P01")
        .sync(run("s", "1", "2"))
        .fails("08P01")
        .sync(bind("p", "s", "x"))
        .fails("22P02")
        .verify();
  }

  @Test
  void onlyTheFirst63BytesOfANameCount() {
    String stem = "n".repeat(63);
    script()
        .sync(parse(stem + "-first", "SELECT 1"), parse(stem.substring(1), "SELECT 2"))
        .sync(run(stem), run(stem + "-other"), run(stem.substring(1)))
        .returns("1", "1", "2")
        .sync(parse(stem + "-second", "SELECT 3"))
        .fails("42P05")
        .sync(closeStatement(stem + "-third"), run(stem + "-first"))
        .fails("26000")
        .verify();
  }

  @Test
  void namesAreComparedAsBytes() {
    String stem = "ğ".repeat(31) + "x";
    script()
        .sync(parse("I", "SELECT 1"), parse("i", "SELECT 2"), parse("ı", "SELECT 3"))
        .sync(run("I"), run("i"), run("ı"))
        .returns("1", "2", "3")
        .sync(parse(stem + "1", "SELECT 4"))
        .sync(run(stem + "2"))
        .returns("4")
        .verify();
  }

  @Test
  void aClosedNameCanBeUsedAgainAtOnce() {
    script()
        .sync(
            parse("s", "SELECT 1"), run("s"), closeStatement("s"), parse("s", "SELECT 2"), run("s"))
        .returns("1", "2")
        .sync(run("s"))
        .returns("2")
        .verify();
  }

  @Test
  void aParseOutlivesARollback() {
    script()
        .query("BEGIN")
        .sync(parse("s", LOOKUP))
        .query("ROLLBACK")
        .sync(run("s", "1"))
        .returns("one")
        .verify();
  }

  @Test
  void anAbortedTransactionTakesOnlyItsOwnEnd() {
    script()
        .sync(parse("s", LOOKUP), parse("doomed", "SELECT 1"))
        .query("BEGIN; SELECT 1/0")
        .fails("22012")
        .sync(parse("again", LOOKUP))
        .fails("25P02")
        .sync(run("s", "1"))
        .fails("25P02")
        .sync(describeStatement("s"))
        .fails("25P02")
        .sync(run("unknown"))
        .fails("26000")
        .sync(closeStatement("doomed"))
        .replies("3Z")
        .sync(parse("end", "ROLLBACK"), run("end"), run("s", "1"))
        .returns("one")
        .sync(run("again", "1"))
        .fails("26000")
        .sync(run("doomed"))
        .fails("26000")
        .verify();
  }

  @Test
  void aPreparedRollbackEndsAnAbortedTransactionOnAnyBackend() {
    script()
        .sync(parse("end", "ROLLBACK"))
        .query("BEGIN; SELECT 1/0")
        .fails("22012")
        .sync(run("end"))
        .replies("2CZ")
        .verify();
  }

  @Test
  void aStatementWithoutRowsCanBeDescribedInAnAbortedTransaction() {
    script()
        .sync(parse("s", "DELETE FROM t WHERE id = $1"))
        .query("BEGIN; SELECT 1/0")
        .fails("22012")
        .sync(describeStatement("s"))
        .replies("tnZ")
        .verify();
  }

  @Test
  void theNoticesOfAParseComeWithEachParseAndNoBind() {
    String text = "SELECT 1 AS " + "x".repeat(70);
    script()
        .sync(parse("s", text))
        .replies("N1Z")
        .sync(run("s"))
        .replies("2DCZ")
        .sync(run("s"))
        .replies("2DCZ")
        .as("b")
        .sync(parse("s", text))
        .replies("N1Z")
        .verify();
  }

  @Test
  void oneTextUnderOtherParametersIsAnotherStatement() {
    String text = "SELECT extract(month FROM date '01/02/2003')::int, length('a\\n')";
    script()
        .sync(parse("s", text))
        .as("b")
        .query("SET DateStyle = 'ISO, DMY'")
        .sync(parse("s", text))
        .as("a")
        .sync(run("s"))
        .returns("1|3")
        .as("b")
        .sync(run("s"))
        .returns("2|3")
        .verify();
  }
}
