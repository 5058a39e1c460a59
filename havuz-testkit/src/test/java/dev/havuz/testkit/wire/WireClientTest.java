package dev.havuz.testkit.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.testkit.ThrowawayPostgres;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WireClientTest {
  @AutoClose
  private static final ThrowawayPostgres POSTGRES =
      ThrowawayPostgres.builder()
          .hba(
              "host all plain 127.0.0.1/32 password",
              "host all hashed 127.0.0.1/32 md5",
              "host all salted 127.0.0.1/32 scram-sha-256")
          .start();

  @ParameterizedTest
  @CsvSource({"plain, md5, 3", "hashed, md5, 5", "salted, scram-sha-256, 10"})
  void logsInWithAPassword(String user, String encryption, int request) {
    POSTGRES.execute(
        "SET password_encryption = '%s'; CREATE USER %s PASSWORD 'şifre'"
            .formatted(encryption, user));
    WireClient.Builder login = POSTGRES.client().user(user).fragment(() -> 1);
    try (WireClient right = login.password("şifre").connect();
        WireClient wrong = login.password("sifre").attempt()) {
      assertThat(right.greeting().messages().get(0).body().int32()).isEqualTo(request);
      assertThat(right.query("SELECT current_user").value()).isEqualTo(user);
      assertThat(wrong.greeting().sqlState()).isEqualTo("28P01");
    }
  }

  @Test
  void readsRowsTagsErrorsAndStatus() {
    try (WireClient client = POSTGRES.client().connect()) {
      Reply reply = client.query("BEGIN; SELECT 1 AS a, NULL AS b; SELECT 1/0");
      assertThat(reply.columns()).containsExactly("a", "b");
      assertThat(reply.rows()).containsExactly(Arrays.asList("1", null));
      assertThat(reply.tags()).containsExactly("BEGIN", "SELECT 1");
      assertThat(reply.sqlState()).isEqualTo("22012");
      assertThat(reply.status()).isEqualTo('E');
    }
  }

  @Test
  void streamsAMessageTooLargeToKeep() {
    int size = 10_000_000;
    try (WireClient client = POSTGRES.client().connect()) {
      Reply echoed =
          client.request(
              Frontend.parse("", "SELECT $1::text"),
              Frontend.bind("", "", Frontend.TEXT, List.of(Bytes.repeat("abcde", size / 5)), 0),
              Frontend.execute(""),
              Frontend.sync());
      BackendMessage row = echoed.ofType('D').findFirst().orElseThrow();
      Reply made = client.query("SELECT repeat('abcde', " + size / 5 + ")");
      assertThat(row.length()).isEqualTo(2 + 4 + size);
      assertThat(made.ofType('D').map(BackendMessage::checksum)).containsExactly(row.checksum());
    }
  }
}
