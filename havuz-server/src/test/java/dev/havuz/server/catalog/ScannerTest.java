package dev.havuz.server.catalog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the text of a statement gives away. */
class ScannerTest {
  static Scan scan(String sql) {
    return Scanner.scan(sql.getBytes(ISO_8859_1), true);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          SET SESSION "App".Tenant TO 1 | app.tenant
          SET local.x = 1 | local.x
          SET TIME ZONE 'UTC' | timezone
          SET sort_mem = 64 | work_mem
          SELECT pg_catalog.set_config('A.b'::text, f(1, true), false) | a.b
          SELECT "set_config"($$a.b$$, '', true AND false) | a.b
          DO $$ BEGIN IF x THEN SET a.b = 1; END IF; END $$ | a.b
          DO $$ BEGIN EXECUTE format('SET a.b = %L', 1); END $$ | a.b
          """)
  void findsTheSettingThatIsMade(String sql, String name) {
    assertThat(scan(sql).footprint().set()).containsExactly(name);
    assertThat(scan(sql).footprint().has(Effect.SETS_COMPUTED_NAME)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT set_config('a.' || k, '', false)",
        "SELECT set_config(k, v, false) FROM t",
        "DO $$ BEGIN EXECUTE 'SET ' || k; END $$",
        "DO $$ BEGIN EXECUTE 'SET a.b_' || k; END $$",
        "DO $$ BEGIN EXECUTE format('SET a.%I = 1', k); END $$"
      })
  void noticesAComputedName(String sql) {
    assertThat(scan(sql).footprint().has(Effect.SETS_COMPUTED_NAME)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE t SET role = 1",
        "SELECT 'SET role = x' -- ; SET role = x",
        "SELECT set_config('role', 'x', true)",
        "ALTER ROLE x SET role = y",
        "DO $$ BEGIN UPDATE t SET role = CASE WHEN a THEN 1 ELSE 2 END; END $$"
      })
  void isNotMisled(String sql) {
    assertThat(scan(sql).footprint().set()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"refresh", "close", "release", "start", "show", "load"})
  void notesAFunctionThatIsNamedLikeACommand(String name) {
    assertThat(scan("DO $$ BEGIN x := CASE WHEN a THEN " + name + "(1) END; END $$").names)
        .contains(name);
  }
}
