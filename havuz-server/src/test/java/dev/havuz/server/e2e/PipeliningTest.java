package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.describePortal;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.execute;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static dev.havuz.testkit.wire.Frontend.terminate;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.testkit.wire.Bytes;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PipeliningTest {
  private static final Bytes FAILURE = extended("SELECT 1 / (id - 1) FROM t WHERE id = 1");

  @Test
  void severalSyncsInOneWrite() {
    script()
        .pipeline(
            4,
            extended("SELECT 1"),
            sync(),
            query("SELECT 2"),
            sync(),
            extended("SELECT 3"),
            sync())
        .returns("1", "2", "3")
        .verify();
  }

  @Test
  void aBatchSentBeforeTheLastIsAnswered() {
    script()
        .send(extended("SELECT 1 FROM pg_sleep(0.02)"), sync())
        .send(extended("SELECT 2"), sync())
        .as("b")
        .query("SELECT 'b'")
        .returns("b")
        .as("a")
        .send(query("SELECT 3"))
        .ready(3)
        .returns("1", "2", "3")
        .verify();
  }

  @Test
  void anIdleStatusDoesNotEndAPipelineThatGoesOn() {
    script()
        .send(extended("SELECT 1"), sync(), parse("", "SELECT 2"), bind("p", ""))
        .until('Z')
        .returns("1")
        .as("b")
        .query("SELECT 'b'")
        .as("a")
        .sync(execute("p"))
        .returns("2")
        .verify();
  }

  @Test
  void anIdleStatusDoesNotEndAHalfSentMessage() {
    script()
        .send(query("SELECT 1"), Bytes.int8('Q'), Bytes.int32(13), Bytes.text("SELE"))
        .until('Z')
        .returns("1")
        .as("b")
        .query("SELECT 'b'")
        .as("a")
        .pipeline(1, Bytes.cstring("CT 2"))
        .returns("2")
        .verify();
  }

  @Test
  void aTransactionThatOpensAfterAnIdleStatus() {
    script()
        .pipeline(3, query("SELECT 1"), query("BEGIN"), extended("DELETE FROM t"), sync())
        .pipeline(3, query("ROLLBACK"), query("BEGIN"), query("SELECT count(*) FROM t"))
        .returns("3")
        .query("COMMIT")
        .verify();
  }

  @Test
  void twoQueriesAndAPortalDescribeUnderOneSync() {
    script()
        .sync(extended("SELECT 1"), extended("SELECT 2"), describePortal(""))
        .replies("12DC12DCTZ")
        .verify();
  }

  @Test
  void aFailureUndoesAllUnderItsSync() {
    script()
        .sync(parse("insert", "INSERT INTO t VALUES ($1)"), parse("divide", "SELECT 1 / $1"))
        .sync(extended("INSERT INTO t VALUES (4)"), FAILURE)
        .fails("22012")
        .sync(run("insert", "5"), run("divide", "0"))
        .fails("22012")
        .sync(run("insert", "6"), run("unknown"))
        .fails("26000")
        .sync(run("insert", "7"), parse("insert", "SELECT 1"))
        .fails("42P05")
        .pipeline(2, run("insert", "8"), sync(), FAILURE, sync())
        .fails("22012")
        .query("SELECT id FROM t WHERE id > 3")
        .returns("8")
        .verify();
  }

  @Test
  void aQueryEndsTheImplicitTransactionWithoutASync() {
    assumeTrue(SharedPostgres.server().majorVersion() < 18, "version 18 leaves it open");
    script()
        .pipeline(1, extended("DELETE FROM t WHERE id = 1"), query("SELECT count(*) FROM t"))
        .returns("2")
        .as("b")
        .query("SELECT count(*) FROM t")
        .returns("2")
        .verify();
  }

  @Test
  void aSkippedQueryGetsNoReadyForQuery() {
    script()
        .pipeline(
            2, FAILURE, query("DELETE FROM t"), flush(), sync(), query("SELECT count(*) FROM t"))
        .replies("12EZTDCZ")
        .fails("22012")
        .returns("3")
        .verify();
  }

  @Test
  void aSkippedParseMakesNoStatement() {
    script()
        .pipeline(2, FAILURE, parse("s", "SELECT 1"), sync(), run("s"), sync())
        .fails("22012", "26000")
        .pipeline(
            2, FAILURE, parse("s", "SELECT 1"), sync(), parse("s", "SELECT 2"), run("s"), sync())
        .fails("22012")
        .returns("2")
        .sync(run("s"))
        .returns("2")
        .verify();
  }

  @Test
  void aFailedParseMakesNoStatement() {
    script()
        .pipeline(3, parse("s", "SELEKT"), sync(), run("s"), sync(), parse("s", "SELECT 1"), sync())
        .fails("42601", "26000")
        .sync(run("s"))
        .returns("1")
        .verify();
  }

  @Test
  void aSkippedCloseKeepsTheStatement() {
    script()
        .sync(parse("s", "SELECT 1"))
        .pipeline(2, FAILURE, closeStatement("s"), parse("s", "SELECT 2"), sync(), run("s"), sync())
        .fails("22012")
        .returns("1")
        .pipeline(2, FAILURE, closeStatement("s"), sync(), parse("s", "SELECT 3"), sync())
        .fails("22012", "42P05")
        .sync(run("s"))
        .returns("1")
        .verify();
  }

  @Test
  void aSkippedFirstUseOnABackendIsMadeUpLater() {
    script()
        .sync(parse("s", "SELECT 1"))
        .pipeline(
            3, FAILURE, run("s"), sync(), FAILURE, describeStatement("s"), sync(), run("s"), sync())
        .fails("22012", "22012")
        .returns("1")
        .verify();
  }

  @Test
  void aSkippedUnnamedParseKeepsTheOldStatement() {
    script()
        .sync(parse("", "SELECT 1"))
        .pipeline(2, run("unknown"), parse("", "SELECT 2"), query(""), sync(), run(""), sync())
        .fails("26000")
        .returns("1")
        .sync(run(""))
        .returns("1")
        .verify();
  }

  @Test
  void whatCameBeforeAnErrorStands() {
    script()
        .sync(parse("old", "SELECT 1"))
        .sync(parse("new", "SELECT 2"), closeStatement("old"), FAILURE)
        .fails("22012")
        .sync(run("new"), run("old"))
        .returns("2")
        .fails("26000")
        .verify();
  }

  @Test
  void aLongPipeline() {
    Bytes[] batches =
        IntStream.range(0, 300)
            .mapToObj(n -> Bytes.concat(run("s", String.valueOf(n % 100)), sync()))
            .toArray(Bytes[]::new);
    script()
        .sync(parse("s", "SELECT 1000 / $1"))
        .pipeline(batches.length, batches)
        .fails("22012", "22012", "22012")
        .verify();
  }

  @Test
  void workSentAheadOfATerminateIsDone() {
    script()
        .send(
            query("DELETE FROM t WHERE id = 1"),
            extended("DELETE FROM t WHERE id = 2"),
            sync(),
            terminate())
        .untilDisconnected()
        .replies("CZ12CZ")
        .as("b")
        .query("SELECT id FROM t")
        .returns("3")
        .verify();
  }
}
