package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client's settings follow it, however it makes them. */
class SettingsTest {
  @ParameterizedTest
  @ValueSource(strings = {"LATIN5", "SQL_ASCII", "WIN1254"})
  void followInADatabaseOfAnotherEncoding(String encoding) {
    SharedPostgres.server()
        .execute(
            "CREATE DATABASE encoded OWNER app TEMPLATE template0 LOCALE 'C' ENCODING " + encoding);
    try (TestHavuz havuz =
            new TestHavuz().database("encoded", "dbname=encoded pool_size=1").start();
        WireClient client =
            havuz.client().database("encoded").parameter("client_encoding", "UTF8").connect();
        WireClient other = havuz.client().database("encoded").parameter("app.city", "").connect()) {
      client
          .query(
              """
              CREATE SCHEMA "şube"; CREATE FUNCTION "şube"."giriş"() RETURNS text LANGUAGE sql
                AS $$ SELECT set_config('app.city', 'Iğdır', false) $$
              """)
          .orThrow();
      String read = "SELECT current_setting('app.city') || current_setting('search_path')";
      for (String sql : List.of("SET search_path = \"şube\"", "SELECT \"giriş\"()")) {
        client.query(sql).orThrow();
        assertThat(other.query(read).value()).isEqualTo("\"$user\", public");
      }
      assertThat(client.query(read).value()).isEqualTo("Iğdır\"şube\"");
    } finally {
      SharedPostgres.server().execute("DROP DATABASE encoded (FORCE)");
    }
  }

  private static final String STATE =
      """
      SELECT current_user, current_setting('app.tenant', true), array(
        SELECT name || '=' || setting FROM pg_settings
        WHERE source = 'session' AND setting <> reset_val AND name NOT LIKE 'transaction%' ORDER BY 1)
      """;

  private static Script eachFollowedByALook(String... commands) {
    Script script = script();
    for (String command : commands) {
      script.query(command).query(STATE);
    }
    return script;
  }

  @Test
  void aRefusedAttemptAtALibrarysSettingLeavesNoTrace() {
    try (TestHavuz havuz =
            new TestHavuz().database("app", "connect_query='DO $$BEGIN END$$'").start();
        WireClient client = havuz.client().connect()) {
      assertThat(client.query("SET plpgsql.variable_conflict = error").sqlState())
          .isEqualTo("42501");
      client.query("SELECT").orThrow();
      havuz.admin("RECONNECT").orThrow();

      assertThat(client.query("SELECT 1").value()).isEqualTo("1");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"plpgsql.print_strict_params = 'maybe'", "plpgsql.variable_conflict = 'error'"})
  void aValueThatALibraryRefusesOnceItIsLoadedIsDroppedWithANotice(String assignment) {
    try (TestHavuz havuz = new TestHavuz().database("app", "pool_size=1").start();
        WireClient client = havuz.client().connect();
        WireClient loader = havuz.client().connect()) {
      client.query("SET app.tenant = 7; SET " + assignment).orThrow();
      loader.query("DO 'BEGIN END'").orThrow();

      Reply next = client.query("SHOW app.tenant");

      assertThat(next.value()).isEqualTo("7");
      assertThat(next.ofType('N'))
          .singleElement()
          .satisfies(notice -> assertThat(notice.fields().get('M')).contains("plpgsql."));
      client.query("DO 'BEGIN END'").orThrow();
      assertThat(client.query("SET " + assignment).sqlState()).isIn("22023", "42501");
    }
  }

  @Test
  void everySpellingOfSet() {
    eachFollowedByALook(
            "SET work_mem TO '9MB'",
            "set SESSION \"App\".\"Tenant\" = 'it''s \\ 7'",
            "SET \"app.tenant\" = 8",
            "SET TIME ZONE INTERVAL '+05:30' HOUR TO MINUTE",
            "SET SCHEMA 'a, b'",
            "SET search_path = \"$user\", \"Odd One\", public",
            "SET search_path = ''",
            "SET NAMES 'LATIN1'",
            "SET XML OPTION DOCUMENT",
            "SET datestyle = dmy",
            "SET ROLE other",
            "SET ROLE NONE",
            "UPDATE pg_settings SET setting = 'off' WHERE name = 'enable_sort'",
            "BEGIN; SET LOCAL work_mem = '7MB'; SET work_mem FROM CURRENT; COMMIT",
            "SELECT pg_catalog.set_config('app.tenant', ARRAY[false, true]::text, false)",
            "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY",
            "SET sort_mem = '6MB'")
        .query("RESET work_mem")
        .query(STATE)
        .verify();
  }

  @Test
  void everySpellingOfReset() {
    String all = "SET work_mem = '9MB'; SET app.tenant = 7; SET TIME ZONE 3; SET ROLE other";
    Script script = script();
    for (String reset :
        List.of(
            "RESET work_mem; RESET app.tenant",
            "SET work_mem TO DEFAULT; SET TIME ZONE LOCAL",
            "RESET TIME ZONE; RESET ROLE",
            "RESET SESSION AUTHORIZATION",
            "SET SESSION AUTHORIZATION app",
            "SELECT set_config('work_mem', NULL, false)",
            "RESET ALL",
            "DISCARD ALL")) {
      script.query(all).query(reset).query(STATE);
    }
    script.verify();
  }

  @Test
  void rollbacksAndSavepoints() {
    eachFollowedByALook(
            "BEGIN; SET app.tenant = 1; ROLLBACK",
            "BEGIN; SET app.tenant = 2; SAVEPOINT s; SET app.tenant = 3; ROLLBACK TO s; COMMIT",
            "BEGIN; RESET ALL; ROLLBACK",
            "BEGIN; SET app.tenant = 4; SET LOCAL app.tenant = 5; COMMIT",
            "BEGIN; SET ROLE other; COMMIT AND CHAIN; RESET ROLE; ROLLBACK")
        .verify();
  }

  @Test
  void scriptsThatFail() {
    script()
        .query("SET app.tenant = 1; SELECT 1/0")
        .fails("22012")
        .query(STATE)
        .query("BEGIN; SET app.tenant = 2; COMMIT; SET app.tenant = 3; SELECT 1/0")
        .fails("22012")
        .query(STATE)
        .query("DO $$ BEGIN SET app.tenant = 4; COMMIT; RAISE 'no'; END $$")
        .fails("P0001")
        .query("SHOW app.tenant")
        .returns("4")
        .query("SET work_mem = 'much'")
        .fails("22023")
        .query("SET no_such_setting = 1")
        .fails("42704")
        .query("SET log_statement = 'all'")
        .fails("42501")
        .query("SET session_preload_libraries = 'x'")
        .fails("42501")
        .query(STATE)
        .verify();
  }

  @Test
  void boundNamesAndValues() {
    script()
        .sync(parse("s", "SELECT set_config($1, $2, $3)"))
        .sync(run("s", "App.Tenant", "7", "false"))
        .sync(run("s", "role", "other", "false"))
        .sync(run("s", "work_mem", "9MB", "true"))
        .query("SELECT current_user, current_setting('app.tenant'), current_setting('work_mem')")
        .returns("other|7|4MB")
        .sync(run("s", "app.tenant", null, "false"))
        .query(STATE)
        .verify();
  }

  @Test
  void valuesKeepTheirCharactersUnderAnotherEncoding() {
    script()
        .query("SET app.tenant = 'çğ€'")
        .query("SET client_encoding = LATIN1")
        .query("SELECT length(current_setting('app.tenant'))")
        .returns("3")
        // The server takes these two bytes for two characters now.
        .query("SET app.tenant = 'é'")
        .query("SET client_encoding = UTF8")
        .query("SHOW app.tenant")
        .returns("Ã©")
        .verify();
  }

  @Test
  void aNameInAnotherEncodingHidesNothingElse() {
    script()
        .setup(
            """
            CREATE FUNCTION enter() RETURNS text LANGUAGE sql
            AS $$ SELECT set_config('app.hidden', '7', false) $$
            """)
        .query("SET client_encoding = LATIN1")
        .query("SELECT enter() AS é")
        .query("SHOW app.hidden")
        .returns("7")
        .pinned(true)
        .query("SET client_encoding = SJIS")
        // As SJIS, the bytes in the constant are two characters, and the backslash is part of one.
        .query("SELECT E'ぃ\\'; SET app.unseen = 8 --'")
        .query("SHOW app.unseen")
        .returns("8")
        .verify();
  }

  @Test
  void aSettingThatWasNeverMadeIsNull() {
    String read = "SELECT current_setting('app.tenant', true)";
    script()
        .query("BEGIN; SET LOCAL app.tenant = 7; ROLLBACK")
        .as("b")
        .query(read)
        .returns("null")
        .as("a")
        .query(read)
        .returns("")
        .as("b")
        .query("SHOW app.tenant")
        .fails("42704")
        .as("a")
        .query("DISCARD ALL")
        .query(read)
        .returns("")
        .as("b")
        .query("BEGIN")
        .query("SELECT 1")
        .query(read)
        .returns("null")
        .query("COMMIT")
        .verify();
  }
}
