package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client keeps its backend through a transaction, and a hand-over leaves no trace in one. */
class TransactionTest {
  @Test
  void othersSeeATransactionOnlyOnceItCommits() {
    script()
        .query("BEGIN")
        .query("DELETE FROM t")
        .as("b")
        .query("SELECT count(*) FROM t")
        .returns("3")
        .as("a")
        .query("SELECT count(*) FROM t")
        .returns("0")
        .query("COMMIT")
        .as("b")
        .query("SELECT count(*) FROM t")
        .returns("0")
        .verify();
  }

  @Test
  void anAbortedTransactionStaysWithItsClient() {
    script()
        .query("BEGIN")
        .query("SAVEPOINT s")
        .query("SELECT 1/0")
        .fails("22012")
        .query("SELECT 1")
        .fails("25P02")
        .query("ROLLBACK TO s")
        .query("SELECT 1/0")
        .fails("22012")
        .query("COMMIT")
        .verify();
  }

  @Test
  void aChainedTransactionIsNeverIdle() {
    script()
        .query("START TRANSACTION ISOLATION LEVEL SERIALIZABLE")
        .query("COMMIT AND CHAIN")
        .query("SHOW transaction_isolation")
        .returns("serializable")
        .query("ROLLBACK")
        .verify();
  }

  @Test
  void needlessCommandsWarn() {
    script()
        .query("COMMIT")
        .replies("NCZ")
        .query("ROLLBACK")
        .replies("NCZ")
        .query("SET LOCAL work_mem = '9MB'")
        .replies("NCZ")
        .query("BEGIN")
        .replies("CZ")
        .query("BEGIN")
        .replies("NCZ")
        .query("END")
        .verify();
  }

  @Test
  void aDeferredConstraintFailsAtTheCommit() {
    script()
        .setup("CREATE TABLE d (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
        .sync(extended("INSERT INTO d VALUES (1), (1)"))
        .replies("12CEZ")
        .fails("23505")
        .query("BEGIN; INSERT INTO d VALUES (1), (1)")
        .query("COMMIT")
        .fails("23505")
        .verify();
  }

  @Test
  void aClientThatGoesAwayIsRolledBack() {
    script()
        .query("BEGIN; DELETE FROM t")
        .vanish()
        .as("b")
        .query("BEGIN; DELETE FROM t")
        .leave()
        .as("c")
        .send(extended("DELETE FROM t"), flush())
        .until('C')
        .vanish()
        .as("d")
        .query("SELECT id FROM t ORDER BY id FOR UPDATE")
        .returns("1", "2", "3")
        .verify();
  }

  @Test
  void aFatalErrorEndsOnlyItsOwnClient() {
    script()
        .as("b")
        .query("SELECT 1")
        .as("a")
        .query("SELECT pg_terminate_backend(pg_backend_pid())")
        .fails("57P01")
        .as("b")
        .query("SELECT 1")
        .returns("1")
        .verify();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "VACUUM t",
        "REINDEX TABLE CONCURRENTLY t",
        "CREATE INDEX CONCURRENTLY ON t (v)",
        "DISCARD ALL",
        "DO $$ BEGIN UPDATE t SET v = 'x'; COMMIT; END $$"
      })
  void whatRefusesATransactionBlockRunsAfterAHandOver(String sql) {
    script()
        .as("b")
        .query("SELECT 1")
        .as("a")
        .query(sql)
        .sync(extended(sql))
        .sync(parse("s", sql))
        .sync(run("s"))
        .verify();
  }

  @Test
  void whatNeedsATransactionBlockFailsAfterAHandOver() {
    script()
        .query("SELECT 1")
        .query("LOCK t")
        .fails("25P01")
        .sync(extended("SAVEPOINT s"))
        .fails("25P01")
        .sync(extended("SELECT 1"), extended("VACUUM t"))
        .fails("25001")
        .verify();
  }

  @Test
  void anIsolationLevelCanBeChosenAfterAHandOver() {
    String begin = "BEGIN ISOLATION LEVEL SERIALIZABLE";
    String show = "SHOW transaction_isolation";
    script()
        .sync(parse("begin", begin), parse("read", "SELECT count(*) FROM t"))
        .query(begin)
        .query(show)
        .returns("serializable")
        .query("COMMIT")
        .sync(run("begin"), run("read"), extended(show), extended("COMMIT"))
        .returns("3", "serializable")
        .query("BEGIN")
        .query("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
        .query("COMMIT")
        .query(show)
        .returns("read committed")
        .verify();
  }

  @Test
  void aParseTakesTheSnapshotEvenOfAKnownText() {
    script()
        .sync(parse("first", "SELECT v FROM t"))
        .query("BEGIN")
        .sync(parse("second", "SELECT v FROM t"))
        .query("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
        .fails("25001")
        .verify();
  }
}
