package dev.havuz.server.e2e.harness;

import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.WireClient;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A bystander in the script's pool. It checks that a backend shows nothing of the script's clients,
 * and leaves on it as much as it can without giving a pooler a reason to pin it.
 */
final class Intruder implements AutoCloseable {
  /** Its role, its schema, and the value of whatever else takes a name. */
  static final String NAME = "intruder";

  /** Gives the texts of scripts another table, with another shape and other parameter types. */
  static final String SCHEMA =
      """
      CREATE SCHEMA intruder;
      CREATE TABLE intruder.t (id bigint, v text, decoy date);
      GRANT USAGE ON SCHEMA intruder TO PUBLIC;
      """;

  /** Spelled as the server shows them. Scripts must use other values, or a leak would hide. */
  static final Map<String, String> BUILT_IN_SETTINGS =
      Collections.unmodifiableMap(
          new TreeMap<>(
              Map.of(
                  "application_name", NAME,
                  "client_encoding", "LATIN9",
                  "DateStyle", "Postgres, DMY",
                  "default_transaction_isolation", "repeatable read",
                  "default_transaction_read_only", "on",
                  "IntervalStyle", "postgres_verbose",
                  "search_path", NAME,
                  "standard_conforming_strings", "off",
                  "TimeZone", "Pacific/Chatham",
                  "work_mem", "1234kB")));

  private static final String VISIBLE_STATE =
      """
      SELECT name, current_setting(name) FROM pg_settings
        WHERE source = 'session' AND setting <> reset_val AND name NOT IN
          ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')
      UNION ALL SELECT 'role', current_user::text WHERE current_user <> session_user
      UNION ALL SELECT 'app.tenant', v FROM current_setting('app.tenant', true) v WHERE v IS NOT NULL
      UNION ALL SELECT 'cursor', name FROM pg_cursors WHERE is_holdable
      UNION ALL SELECT 'channel', c FROM pg_listening_channels() c
      UNION ALL SELECT 'advisory lock', objid::text FROM pg_locks
        WHERE locktype = 'advisory' AND pid = pg_backend_pid()
      UNION ALL SELECT 'temp object', objid::text FROM pg_depend
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = pg_my_temp_schema();
      """;

  private static final int SIGNIFICANT_NAME_BYTES = 63;

  private final WireClient client;
  private final Map<String, String> ownState = new TreeMap<>(BUILT_IN_SETTINGS);
  private final Set<Integer> preparedNames = new HashSet<>();
  private boolean visited;
  private boolean holding;

  /**
   * Logs in.
   *
   * @param tenant whether it makes a custom setting too, after which the pooler keeps many of the
   *     script's statements off its backend
   */
  Intruder(WireClient.Builder login, boolean tenant) {
    client = login.connect();
    ownState.put("role", NAME);
    if (tenant) {
      ownState.put("app.tenant", NAME);
    }
  }

  /** Opens a transaction, which keeps a backend until {@link #release}. */
  void take() {
    // Any stricter level would keep a snapshot, for which CREATE INDEX CONCURRENTLY waits.
    String begin = "BEGIN ISOLATION LEVEL READ COMMITTED;";
    String setOwnState =
        ownState.entrySet().stream()
            .map(setting -> "SET " + setting.getKey() + " = '" + setting.getValue() + "';")
            .collect(joining());
    List<List<String>> seen =
        client.query(begin + VISIBLE_STATE + setOwnState + "SAVEPOINT s").orThrow().rows();
    holding = true;
    assertThat(seen)
        .as("the state that an intruder found")
        .containsExactlyInAnyOrderElementsOf(
            visited
                ? ownState.entrySet().stream().map(e -> List.of(e.getKey(), e.getValue())).toList()
                : List.of());
    visited = true;
  }

  /** Uses the name of a script's statement for another text, and its text for another table. */
  void imitate(SentMessage parse) {
    useName(parse.string(0));
    // The text may be faulty, or name what this schema lacks, so any answer will do.
    client.request(
        closeStatement(NAME), parse(NAME, parse.string(1)), describeStatement(NAME), sync());
    client.query("ROLLBACK TO s").orThrow();
  }

  /** Commits its settings and leaves an unnamed statement behind. */
  void release() {
    if (holding) {
      holding = false;
      client.request(extended("COMMIT"), parse("", "SELECT 'intruder'"), sync()).orThrow();
    }
  }

  @Override
  public void close() {
    client.close();
  }

  private void useName(String name) {
    int key = Arrays.hashCode(Arrays.copyOf(name.getBytes(UTF_8), SIGNIFICANT_NAME_BYTES));
    String answer = NAME + " " + key;
    boolean absent = name.isEmpty() || preparedNames.add(key);
    Bytes prepare = absent ? parse(name, "SELECT '" + answer + "'") : Bytes.concat();
    assertThat(client.request(prepare, run(name), sync()).value())
        .as("an intruder's own statement \"%s\"", name)
        .isEqualTo(answer);
  }
}
