package dev.havuz.server.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Verdicts, from made-up answers of the server and a made-up clock. */
class CatalogTest {
  private static final long MINUTE = 60_000_000_000L;

  private final Catalog catalog = new Catalog();

  /** Answers every lookup from rows of {@code name|kind|code}. */
  private Verdict resolve(Scan scan, String... rows) {
    List<List<String>> answer =
        Arrays.stream(rows).map(row -> List.of(row.split("\\|", -1))).toList();
    while (!catalog.verdict(scan, 0).due().isEmpty()) {
      catalog.finish(catalog.lookUp(catalog.verdict(scan, 0).due(), false, 0), answer, 0);
    }
    return catalog.verdict(scan, 0);
  }

  private Verdict resolve(String sql, String... rows) {
    return resolve(ScannerTest.scan(sql), rows);
  }

  @Test
  void settingsAreGuessedPastAMegabyteOfHex() {
    String sql = "SELECT f('\\x" + "ab12".repeat(250_000) + "', 'App.tenant')";

    assertThat(Catalog.guessSettings(sql)).containsExactly("app.tenant");
  }

  @Test
  void aReadIsSuspectUntilItsNamesAreKnown() {
    Scan scan = ScannerTest.scan("SELECT v FROM t");
    assertThat(catalog.verdict(scan, 0).isInert()).isFalse();

    catalog.finish(catalog.lookUp(catalog.verdict(scan, 0).due(), false, 0), null, 0);

    assertThat(catalog.verdict(scan, 0).isInert()).as("after a failed lookup").isFalse();
    assertThat(resolve(scan).isInert()).isTrue();
  }

  @Test
  void followsNamesThroughCodeThatGoesInCircles() {
    Verdict verdict =
        resolve("TABLE v", "v|view|SELECT f()", "f|function|SELECT f() FROM v; SET a.b = 1");
    assertThat(verdict.footprint().set()).containsExactly("a.b");
  }

  @Test
  void triggersCountOnlyForWrites() {
    String[] rows = {"t|write|fired", "fired|function|SELECT pg_advisory_lock(1)"};
    assertThat(resolve("TABLE t", rows).isInert()).isTrue();
    assertThat(resolve("DELETE FROM t", rows).footprint().has(Effect.LOCKS)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "function|SELECT current_setting('a.b')",
        "function|SELECT CASE WHEN true THEN current_user END",
        "function|SELECT setting FROM pg_settings",
        "function|BEGIN EXECUTE $1; END",
        "opaque|return plpy.execute(command)"
      })
  void anImmutableFunctionMayFoldWhatItReads(String inner) {
    Verdict verdict = resolve("SELECT f()", "f|immutable|", "f|function|SELECT g()", "g|" + inner);
    assertThat(verdict.footprint().has(Effect.FOLDS_SETTING)).isTrue();
  }

  @Test
  void answersFallDueWithTimeAndAfterDdl() {
    Scan scan = ScannerTest.scan("TABLE t");
    resolve(scan);
    assertThat(catalog.verdict(scan, MINUTE).due()).contains("t");

    catalog.schemaChanged();
    assertThat(catalog.verdict(scan, 0).due()).contains("t");
  }
}
