package dev.havuz.server.catalog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueriesTest {
  private static Scan scan(String sql) {
    return Scanner.scan(sql.getBytes(ISO_8859_1), true);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          SELECT  a /* secret */ FROM "T" WHERE "b"='secret' AND c = $1 -- secret | SELECT a FROM "T" WHERE "b"=? AND c = $1
          SELECT E'se\\'cret' + $x$secret$x$ + U&'secret' + x'5ec'  | SELECT ? + ? + ? + ?
          SELECT 0x5EC + 1_234.5_6 + 1.5e-3                         | SELECT ? + ? + ?
          SELECT f(a, 1) FROM t WHERE id IN (1, 2,3, 'four')        | SELECT f(a, ?) FROM t WHERE id IN (?, ...)
          SET app.tenant = secret; UPDATE t SET a = b               | SET app.tenant = ?; UPDATE t SET a = b
          ALTER ROLE r SET app.key TO "secret"                      | ALTER ROLE r SET app.key TO ?
          CREATE FUNCTION f() SET app.key = secret                  | CREATE FUNCTION f() SET app.key = ?
          UPDATE t SET ill = TRUE WHERE a IS NOT false              | UPDATE t SET ill = ? WHERE a IS NOT false
          SELECT 'secret                                            | SELECT ?
          """)
  void noValueIsShown(String sql, String shown) {
    assertThat(scan(sql).text()).isEqualTo(shown);
  }

  @Test
  void aLongTextIsCut() {
    assertThat(scan("SELECT " + "a + ".repeat(5000) + "a").text()).hasSize(Redaction.MAX_CHARS + 3);
  }

  @Test
  void aVastListIsNotReadToItsEnd() {
    assertThat(scan("SELECT f(" + "1, ".repeat(50_000) + "1)").text())
        .startsWith("SELECT f(?, ...")
        .endsWith("...")
        .doesNotContain(")");
  }

  @Test
  void theHeaviestOutlastAFloodOfStatementsAndADroppedOneComesBack() {
    Queries queries = new Queries();
    Scan light = scan("SELECT light");
    queries.count(light, 1, "a");
    queries.count(scan("SELECT heavy(1)"), 700, "a");
    queries.count(scan("SELECT heavy(2)"), 300, "b");
    for (int i = 0; i < 3 * Queries.MAX_ENTRIES; i++) {
      queries.count(scan("SELECT c" + i), 10, "a");
    }
    assertThat(queries.totals())
        .hasSizeLessThanOrEqualTo(Queries.MAX_ENTRIES)
        .noneMatch(total -> total.text().equals("SELECT light"))
        .startsWith(new Queries.Total("SELECT heavy(?)", 2, 1000, 700, "a", true, null));

    queries.count(light, 5000, "a");

    assertThat(queries.totals().get(0).text()).isEqualTo("SELECT light");
  }
}
