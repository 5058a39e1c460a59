package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;

import org.junit.jupiter.api.Test;

class UnnamedStatementTest {
  @Test
  void followsItsClient() {
    script()
        .sync(parse("", "SELECT v FROM t WHERE id = $1"), describeStatement(""))
        .as("b")
        .sync(parse("", "SELECT 'b' || $1"))
        .as("a")
        .sync(run("", "1"))
        .returns("one")
        .as("b")
        .sync(run("", "1"))
        .returns("b1")
        .as("a")
        .sync(describeStatement(""), run("", "2"))
        .returns("two")
        .verify();
  }

  @Test
  void isNeverAnotherClients() {
    script()
        .sync(extended("SELECT 'a'"))
        .as("b")
        .sync(run(""))
        .fails("26000")
        .sync(describeStatement(""))
        .fails("26000")
        .verify();
  }

  @Test
  void endsAtAnyQuery() {
    script()
        .sync(parse("", "SELECT 1"))
        .query("SELECT 2")
        .sync(run(""))
        .fails("26000")
        .sync(parse("", "SELECT 1"))
        .query("")
        .sync(run(""))
        .fails("26000")
        .verify();
  }

  @Test
  void endsAtAFailedUnnamedParseOrAClose() {
    script()
        .sync(parse("", "SELECT 1"))
        .sync(parse("", "SELEKT"))
        .fails("42601")
        .sync(run(""))
        .fails("26000")
        .sync(parse("", "SELECT 1"))
        .sync(closeStatement(""))
        .sync(run(""))
        .fails("26000")
        .verify();
  }

  @Test
  void outlivesWhatNamedStatementsDo() {
    script()
        .sync(parse("", "SELECT 'unnamed'"))
        .sync(parse("s", "SELECT 1"), run("s"))
        .sync(parse("s", "SELECT 2"))
        .fails("42P05")
        .sync(parse("bad", "SELEKT"))
        .fails("42601")
        .sync(run("unknown"))
        .fails("26000")
        .sync(parse("discard", "DISCARD ALL"), run("discard"))
        .sync(run(""))
        .returns("unnamed")
        .verify();
  }

  @Test
  void keepsItsShapeOverDdl() {
    script()
        .sync(parse("", "SELECT * FROM t"))
        .outside("ALTER TABLE t ADD extra int")
        .sync(run(""))
        .fails("0A000")
        .verify();
  }
}
