package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.copyData;
import static dev.havuz.testkit.wire.Frontend.copyDone;
import static dev.havuz.testkit.wire.Frontend.copyFail;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;

import dev.havuz.testkit.wire.Bytes;
import org.junit.jupiter.api.Test;

class CopyTest {
  private static final String COPY_IN = "COPY t FROM STDIN";
  private static final String COUNT = "SELECT count(*) FROM t";
  private static final Bytes GOOD_ROW = copyData("4\tfour\n");
  private static final Bytes BAD_ROW = copyData("five\tfive\n");

  @Test
  void in() {
    script()
        .send(query(COPY_IN))
        .until('G')
        .send(GOOD_ROW, copyData("5\tfi"))
        .pipeline(1, copyData("ve\n"), copyDone())
        .replies("CZ")
        .query(COUNT)
        .returns("5")
        .verify();
  }

  @Test
  void out() {
    script()
        .query("COPY t TO STDOUT")
        .replies("HdddcCZ")
        .sync(extended("COPY t TO STDOUT (FORMAT binary)"))
        .pipeline(2, query("COPY t TO STDOUT"), query(COUNT))
        .returns("3")
        .verify();
  }

  @Test
  void outFailingHalfWay() {
    String copy = "COPY (SELECT 1 / (3 - n) FROM generate_series(1, 5) n) TO STDOUT";
    script()
        .query(copy)
        .replies("HddEZ")
        .fails("22012")
        .sync(extended(copy), extended(COUNT))
        .replies("12HddEZ")
        .fails("22012")
        .verify();
  }

  @Test
  void inFailingHalfWayIgnoresTheRest() {
    script()
        .send(query(COPY_IN))
        .until('G')
        .pipeline(1, GOOD_ROW, BAD_ROW)
        .fails("22P02")
        .pipeline(1, GOOD_ROW, copyDone(), query(COUNT))
        .returns("3")
        .verify();
  }

  @Test
  void inGivenUpByTheClient() {
    script()
        .send(query(COPY_IN))
        .until('G')
        .pipeline(1, GOOD_ROW, copyFail("changed my mind"))
        .fails("57014")
        .send(extended(COPY_IN), sync())
        .until('G')
        .sync(GOOD_ROW, copyFail("again"))
        .fails("57014")
        .query(COUNT)
        .returns("3")
        .verify();
  }

  @Test
  void theSyncAfterAnExtendedExecuteIsSwallowed() {
    script()
        .send(extended(COPY_IN), sync())
        .until('G')
        .sync(GOOD_ROW, copyDone())
        .replies("CZ")
        .query(COUNT)
        .returns("4")
        .verify();
  }

  @Test
  void anyNumberOfSyncsAndFlushesAreSwallowed() {
    script()
        .sync(parse("copy", COPY_IN))
        .sync(run("copy"), sync(), flush(), GOOD_ROW, sync(), sync(), copyDone())
        .replies("2GCZ")
        .pipeline(1, query(COPY_IN), sync(), copyData("5\tfive\n"), flush(), sync(), copyDone())
        .replies("GCZ")
        .query(COUNT)
        .returns("5")
        .verify();
  }

  @Test
  void extendedWithNoEarlySync() {
    script()
        .send(extended(COPY_IN), flush())
        .until('G')
        .send(GOOD_ROW, copyDone(), flush())
        .until('C')
        .sync(extended(COUNT))
        .returns("4")
        .verify();
  }

  @Test
  void badDataStillSwallowsTheEarlySync() {
    script()
        .sync(extended(COPY_IN), sync(), BAD_ROW, copyDone())
        .replies("12GEZ")
        .fails("22P02")
        .query(COUNT)
        .returns("3")
        .verify();
  }

  @Test
  void aSyncAfterTheBadRowIsAnswered() {
    script()
        .pipeline(2, extended(COPY_IN), sync(), BAD_ROW, sync(), GOOD_ROW, copyDone(), sync())
        .replies("12GEZZ")
        .fails("22P02")
        .verify();
  }

  @Test
  void aFailureBeforeAnyInputIsReadAnswersBothSyncs() {
    Bytes copy = Bytes.concat(extended(COPY_IN), sync(), GOOD_ROW, copyDone(), sync());
    script()
        .setup(
            """
            CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
            CREATE TRIGGER refuse BEFORE INSERT ON t EXECUTE FUNCTION refuse()
            """)
        .pipeline(2, copy)
        .replies("12GEZZ")
        .fails("P0001")
        .pipeline(3, copy, query(COUNT))
        .fails("P0001")
        .returns("3")
        .pipeline(1, extended(COPY_IN), sync())
        .replies("12GEZ")
        .fails("P0001")
        .sync(GOOD_ROW, copyDone())
        .replies("Z")
        .verify();
  }

  @Test
  void aCopyThatNeverStartsAnswersBothSyncs() {
    script()
        .pipeline(2, extended("COPY missing FROM STDIN"), sync(), GOOD_ROW, copyDone(), sync())
        .replies("12EZZ")
        .fails("42P01")
        .verify();
  }

  @Test
  void requestsPipelinedBehindACopy() {
    Bytes next = Bytes.concat(run("count"), sync(), query(COUNT));
    script()
        .sync(parse("count", COUNT))
        .pipeline(3, extended(COPY_IN), sync(), GOOD_ROW, copyDone(), sync(), next)
        .returns("4", "4")
        .pipeline(3, extended(COPY_IN), sync(), BAD_ROW, copyDone(), sync(), next)
        .fails("22P02")
        .returns("4", "4")
        .verify();
  }

  @Test
  void aFailedCopyKeepsItsTransaction() {
    script()
        .query("BEGIN; DELETE FROM t WHERE id = 1; SAVEPOINT s")
        .sync(extended(COPY_IN), sync(), BAD_ROW, copyDone())
        .fails("22P02")
        .query("ROLLBACK TO s")
        .query("COMMIT")
        .query(COUNT)
        .returns("2")
        .verify();
  }

  @Test
  void severalCopiesInOneQuery() {
    script()
        .send(query(COPY_IN + "; COPY t TO STDOUT; " + COPY_IN))
        .until('G')
        .send(GOOD_ROW, copyDone())
        .until('G')
        .replies("CHddddcCG")
        .pipeline(1, copyData("5\tfive\n"), copyDone())
        .replies("CZ")
        .verify();
  }

  @Test
  void strayCopyMessagesAreIgnored() {
    script()
        .pipeline(1, GOOD_ROW, copyDone(), copyFail("stray"), query(COUNT))
        .returns("3")
        .pipeline(1, query(COUNT), GOOD_ROW, copyDone())
        .returns("3")
        .verify();
  }

  @Test
  void aClientThatVanishesInMidCopy() {
    script()
        .send(query(COPY_IN))
        .until('G')
        .send(GOOD_ROW)
        .vanish()
        .as("b")
        .query("INSERT INTO t VALUES (4, 'mine')")
        .verify();
  }
}
