package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** After DDL a fresh Parse sees the new table, while a statement parsed before keeps its shape. */
class ResultShapeTest {
  private static final String STAR = "SELECT * FROM t WHERE id = 1";
  private static final String ADD_COLUMN = "ALTER TABLE t ADD extra int DEFAULT 9";

  @Test
  void aNewClientGetsTheNewColumns() {
    script()
        .sync(parse("s", STAR), run("s"))
        .returns("1|one")
        .query(ADD_COLUMN)
        .as("b")
        .sync(parse("s", STAR), describeStatement("s"), run("s"))
        .returns("1|one|9")
        .sync(run("s"))
        .returns("1|one|9")
        .verify();
  }

  @Test
  void alsoWhenTheDdlBypassedThePooler() {
    script()
        .sync(parse("s", STAR), run("s"))
        .outside(ADD_COLUMN)
        .as("b")
        .sync(parse("s", STAR))
        .sync(run("s"))
        .returns("1|one|9")
        .verify();
  }

  @Test
  void anOldHolderFailsUntilItParsesAgain() {
    script()
        .sync(parse("s", STAR), describeStatement("s"), run("s"))
        .outside(ADD_COLUMN)
        .sync(run("s"))
        .fails("0A000")
        .as("b")
        .sync(parse("s", STAR), run("s"))
        .returns("1|one|9")
        .as("a")
        .sync(run("s"))
        .fails("0A000")
        .sync(describeStatement("s"))
        .fails("0A000")
        .sync(parse("fresh", STAR), run("fresh"), run("s"))
        .returns("1|one|9")
        .fails("0A000")
        .sync(closeStatement("s"), parse("s", STAR), run("s"))
        .returns("1|one|9")
        .verify();
  }

  @Test
  void anOldHolderFailsOnABackendThatNeverSawItsStatement() {
    script()
        .sync(parse("s", "DELETE FROM t WHERE id = 1 RETURNING *"))
        .outside(ADD_COLUMN)
        .as("b")
        .query("DEALLOCATE ALL")
        .query("BEGIN")
        .query("SELECT 1")
        .as("a")
        .sync(run("s"))
        .fails("0A000")
        .as("b")
        .query("COMMIT")
        .as("a")
        .sync(run("s"))
        .fails("0A000")
        .query("SELECT count(*) FROM t")
        .returns("3")
        .verify();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ALTER v TYPE varchar(30)", "ALTER id TYPE bigint", "RENAME v TO w"})
  void subtlerChangesCountToo(String change) {
    script()
        .sync(parse("s", STAR))
        .outside("ALTER TABLE t " + change)
        .as("b")
        .sync(parse("s", STAR), describeStatement("s"), run("s"))
        .returns("1|one")
        .as("a")
        .sync(run("s"))
        .fails("0A000")
        .verify();
  }

  @Test
  void anOldHolderWorksAgainOnceTheShapeIsBack() {
    script()
        .sync(parse("s", STAR))
        .outside(ADD_COLUMN)
        .sync(run("s"))
        .fails("0A000")
        .outside("ALTER TABLE t DROP extra")
        .sync(run("s"))
        .returns("1|one")
        .verify();
  }

  @Test
  void aTableMadeAgainWithTheSameShapeServesOldHolders() {
    script()
        .sync(parse("s", STAR), describeStatement("s"))
        .outside("DROP TABLE t")
        .sync(run("s"))
        .fails("42P01")
        .as("b")
        .sync(parse("s", STAR))
        .fails("42P01")
        .outside("CREATE TABLE t AS SELECT 1 AS id, 'uno'::varchar(20) AS v")
        .as("a")
        .sync(describeStatement("s"), run("s"))
        .returns("1|uno")
        .verify();
  }

  @Test
  void anOldHolderKeepsItsParameterTypes() {
    String insert = "INSERT INTO t (id) VALUES ($1)";
    script()
        .sync(parse("s", insert))
        .outside("ALTER TABLE t ALTER id TYPE bigint")
        .as("b")
        .sync(parse("s", insert), describeStatement("s"), run("s", "5000000000"))
        .as("a")
        .sync(describeStatement("s"), run("s", "6000000000"))
        .fails("22003")
        .verify();
  }

  @Test
  void ddlAndAFreshParseInOnePipeline() {
    script()
        .sync(parse("old", STAR))
        .sync(extended(ADD_COLUMN), parse("new", STAR), run("new"))
        .returns("1|one|9")
        .sync(run("new"), run("old"))
        .returns("1|one|9")
        .fails("0A000")
        .verify();
  }
}
