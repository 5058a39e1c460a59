package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.BINARY;
import static dev.havuz.testkit.wire.Frontend.TEXT;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.closePortal;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.describePortal;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.execute;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;

import dev.havuz.testkit.wire.Bytes;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExtendedQueryTest {
  private static final int INT4 = 23;
  private static final int INT8 = 20;

  @Test
  void describesAndRuns() {
    script()
        .sync(
            parse("", "SELECT id, v, $2::text FROM t WHERE id = $1"),
            describeStatement(""),
            bind("", "", "2", null),
            describePortal(""),
            execute(""))
        .replies("1tT2TDCZ")
        .returns("2|two|null")
        .sync(parse("", "DELETE FROM t WHERE id = $1", INT8), describeStatement(""))
        .replies("1tnZ")
        .verify();
  }

  @Test
  void binaryParametersAndResults() {
    script()
        .sync(parse("s", "SELECT $1 + 1, v FROM t WHERE id = $1", INT4))
        .sync(
            bind("", "s", BINARY, List.of(Bytes.int32(2)), BINARY), describePortal(""), execute(""))
        .replies("2TDCZ")
        .sync(bind("", "s", BINARY, List.of(Bytes.int16(2)), TEXT))
        .fails("08P01")
        .verify();
  }

  @Test
  void typesThatTheScriptMade() {
    script()
        .setup("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE m AS SELECT 'calm'::mood AS m")
        .sync(parse("s", "SELECT m FROM m WHERE m = $1"), describeStatement("s"))
        .sync(describeStatement("s"), run("s", "calm"))
        .returns("calm")
        .verify();
  }

  @Test
  void theEmptyStatement() {
    script()
        .sync(parse("", ""), describeStatement(""), run(""))
        .replies("1tn2IZ")
        .sync(parse("s", "-- nothing"))
        .sync(run("s"))
        .replies("2IZ")
        .verify();
  }

  @Test
  void aParseTakesOneCommand() {
    script().sync(extended("SELECT 1; SELECT 2")).fails("42601").verify();
  }

  @Test
  void aSyncOrAFlushAlone() {
    script()
        .sync()
        .replies("Z")
        .pipeline(2, sync(), flush(), sync())
        .replies("ZZ")
        .send(flush())
        .query("SELECT 1")
        .returns("1")
        .query("BEGIN")
        .sync()
        .query("COMMIT")
        .verify();
  }

  @Test
  void aFlushBringsTheDescriptionsAndKeepsTheBackend() {
    script()
        .send(parse("", "SELECT v FROM t WHERE id = $1"), describeStatement(""), flush())
        .until('T')
        .replies("1tT")
        .send(bind("", "", "1"), flush())
        .until('2')
        .send(execute(""), flush())
        .until('C')
        .returns("one")
        .sync()
        .replies("Z")
        .verify();
  }

  @Test
  void aFlushBringsWhatAPoolerCouldAnswerItself() {
    script()
        .sync(parse("first", "SELECT 1"))
        .send(parse("second", "SELECT 1"), flush())
        .until('1')
        .send(closeStatement("first"), flush())
        .until('3')
        .send(closeStatement("unknown"), flush())
        .until('3')
        .sync(run("second"))
        .returns("1")
        .verify();
  }

  @Test
  void aFlushDoesNotCommit() {
    script()
        .send(extended("DELETE FROM t"), flush())
        .until('C')
        .as("b")
        .query("SELECT count(*) FROM t")
        .returns("3")
        .as("a")
        .sync()
        .as("b")
        .query("SELECT count(*) FROM t")
        .returns("0")
        .verify();
  }

  @Test
  void anErrorComesWithoutAFlush() {
    script()
        .send(extended("SELECT 1/0"))
        .until('E')
        .fails("22012")
        .sync(extended("SELECT 1"), flush())
        .replies("Z")
        .send(run("unknown"))
        .until('E')
        .fails("26000")
        .sync(extended("SELECT 1"), flush())
        .replies("Z")
        .verify();
  }

  @Test
  void aPortalSuspends() {
    script()
        .send(parse("", "SELECT id FROM t ORDER BY id"), bind("", ""), execute("", 2), flush())
        .until('s')
        .returns("1", "2")
        .send(execute("", 1), flush())
        .until('s')
        .returns("3")
        .sync(execute("", 1))
        .replies("CZ")
        .sync(execute(""))
        .fails("34000")
        .verify();
  }

  @Test
  void portalsLastAsLongAsTheirTransaction() {
    script()
        .sync(parse("s", "SELECT id FROM t ORDER BY id"))
        .query("BEGIN")
        .sync(bind("p", "s"), bind("q", "s"), execute("p", 1))
        .returns("1")
        .sync(closeStatement("s"), execute("q", 2), execute("p", 1))
        .returns("1", "2", "2")
        .query("FETCH 1 FROM p")
        .returns("3")
        .query("SELECT name FROM pg_cursors ORDER BY name")
        .returns("p", "q")
        .sync(closePortal("p"), closePortal("unknown"), describePortal("q"))
        .replies("33TZ")
        .query("COMMIT")
        .sync(describePortal("q"))
        .fails("34000")
        .verify();
  }

  @Test
  void aPortalNameInUse() {
    script()
        .sync(parse("s", "SELECT 1"))
        .sync(bind("p", "s"), bind("p", "s"))
        .fails("42P03")
        .sync(bind("p", "s"), execute("p"))
        .returns("1")
        .verify();
  }

  @Test
  void aCursorIsAPortal() {
    script()
        .query("BEGIN; DECLARE c CURSOR FOR SELECT id FROM t ORDER BY id")
        .sync(describePortal("c"), execute("c", 2))
        .returns("1", "2")
        .query("COMMIT")
        .verify();
  }
}
