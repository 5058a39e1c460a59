package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.execute;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** The limit on a backend's statements is no limit on a client's. */
class StatementEvictionTest {
  private static final List<String> NAMES = List.of("s1", "s2", "s3", "s4", "s5");

  private final Script script =
      script()
          .poolerSetting("max_prepared_statements", 2)
          .sync(forEachName(name -> parse(name, "SELECT '" + name + "'")));

  @Test
  void evictedStatementsComeBack() {
    NAMES.forEach(name -> script.sync(run(name)).returns(name));
    script.sync(forEachName(name -> run(name))).returns(NAMES.toArray(String[]::new)).verify();
  }

  @Test
  void evictionsThatAnErrorSkipsAreNotCounted() {
    Bytes runAll = forEachName(name -> run(name));
    script
        .pipeline(2, extended("SELECT 1/0"), runAll, sync(), runAll, sync())
        .fails("22012")
        .returns(NAMES.toArray(String[]::new))
        .query("BEGIN; SELECT 1/0")
        .fails("22012")
        .pipeline(NAMES.size(), forEachName(name -> Bytes.concat(run(name), sync())))
        .fails("25P02", "25P02", "25P02", "25P02", "25P02")
        .query("ROLLBACK")
        .sync(runAll)
        .returns(NAMES.toArray(String[]::new))
        .verify();
  }

  @Test
  void aPortalOutlivesTheEvictionOfItsStatement() {
    script
        .sync(forEachName(name -> bind(name, name)), forEachName(name -> execute(name)))
        .returns(NAMES.toArray(String[]::new))
        .verify();
  }

  @Test
  void aBackendKeepsFewStatements() {
    int many = 200;
    try (TestHavuz havuz =
            new TestHavuz()
                .setting("max_prepared_statements", 2)
                .database("app", "pool_size=1")
                .start();
        WireClient client = havuz.client().connect()) {
      for (int i = 0; i < many; i++) {
        client.request(parse("s" + i, "SELECT " + i), run("s" + i), sync()).orThrow();
      }
      String kept =
          "SELECT count(*) FROM pg_prepared_statements WHERE statement ~ '^SELECT [0-9]+$'";
      assertThat(Integer.parseInt(client.query(kept).value())).isLessThanOrEqualTo(2);
    }
  }

  private static Bytes forEachName(Function<String, Bytes> message) {
    return Bytes.concat(NAMES.stream().map(message).toList());
  }
}
