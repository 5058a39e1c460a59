package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.extended;

import org.junit.jupiter.api.Test;

class SimpleQueryTest {
  @Test
  void rowsAndTags() {
    script()
        .query("SELECT * FROM t ORDER BY id")
        .returns("1|one", "2|two", "3|three")
        .query("INSERT INTO t VALUES (4, NULL), (5, 'ığüş') RETURNING v")
        .returns("null", "ığüş")
        .query("SELECT FROM t WHERE false")
        .replies("TCZ")
        .as("b")
        .query("SELECT count(*) FROM t")
        .returns("5")
        .verify();
  }

  @Test
  void theEmptyQuery() {
    script()
        .query("")
        .replies("IZ")
        .query(" ; -- nothing")
        .replies("IZ")
        .query("BEGIN; SELECT 1/0")
        .fails("22012")
        .query("/* still /* nothing */ */")
        .replies("IZ")
        .verify();
  }

  @Test
  void severalStatementsShareATransaction() {
    script()
        .query("DELETE FROM t WHERE id = 1; SELECT 1/0; SELECT 2")
        .fails("22012")
        .query("DELETE FROM t WHERE id = 2; COMMIT; SELECT 1/0")
        .fails("22012")
        .query("DELETE FROM t WHERE id = 3; SELEKT")
        .fails("42601")
        .query("SELECT id FROM t ORDER BY id")
        .returns("1", "3")
        .verify();
  }

  @Test
  void errorsKeepTheirFields() {
    script()
        .query("INSERT INTO t VALUES (1, 'again')")
        .fails("23505")
        .query("SELECT id, vv FROM t")
        .fails("42703")
        .query("DO $$ BEGIN RAISE 'no' USING ERRCODE = 'P0123', HINT = 'h'; END $$")
        .fails("P0123")
        .query("SELECT 1 / (3 - n) FROM generate_series(1, 3) n")
        .fails("22012")
        .returns("0", "1")
        .verify();
  }

  @Test
  void noticesKeepTheirPlace() {
    script()
        .setup(
            """
            CREATE FUNCTION loud(n int) RETURNS int LANGUAGE plpgsql
            AS $$ BEGIN RAISE NOTICE 'at %', n; RETURN n; END $$
            """)
        .query("SELECT loud(n) FROM generate_series(1, 2) n")
        .replies("TNDNDCZ")
        .sync(extended("SELECT loud($1)", "7"))
        .replies("12NDCZ")
        .query("DROP TABLE IF EXISTS missing")
        .replies("NCZ")
        .verify();
  }
}
