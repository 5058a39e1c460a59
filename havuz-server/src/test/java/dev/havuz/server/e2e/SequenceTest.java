package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import org.junit.jupiter.api.Test;

/** A client gets its own last value of a sequence or an error, and never another's. */
class SequenceTest {
  private static final String INSERT = "INSERT INTO counted DEFAULT VALUES RETURNING n";

  private static Script counting(int cache) {
    return script()
        .setup("CREATE TABLE counted (n int GENERATED ALWAYS AS IDENTITY (CACHE " + cache + "))");
  }

  @Test
  void aTransactionSeesItsOwnValue() {
    counting(1)
        .query(INSERT)
        .as("b")
        .query("BEGIN")
        .query(INSERT)
        .query("SELECT lastval(), currval('counted_n_seq')")
        .returns("2|2")
        .query("COMMIT")
        .verify();
  }

  @Test
  void cachedValuesAreNeitherBurntNorShown() {
    SharedPostgres.resetSchema();
    SharedPostgres.execute("CREATE TABLE counted (n int GENERATED ALWAYS AS IDENTITY (CACHE 100))");
    try (TestHavuz havuz = new TestHavuz().database("app", "pool_size=1").start();
        WireClient first = havuz.client().connect();
        WireClient second = havuz.client().connect()) {
      assertThat(first.query(INSERT).value()).isEqualTo("1");
      assertThat(second.query(INSERT).value()).isEqualTo("2");
      assertThat(first.query(INSERT).value()).isEqualTo("3");

      second.query("BEGIN; SELECT 1").orThrow();
      assertThat(second.query("SELECT lastval()").sqlState()).isEqualTo("55000");
    }
  }
}
