package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.WireClient;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Passwords on both sides. The server has a user for each method, named after it. */
class LoginTest {
  private static final String PASSWORD = "Iğdır s3cret";
  private static final String WHO = "SELECT session_user";

  @AutoClose
  private static final ThrowawayPostgres SERVER =
      ThrowawayPostgres.builder()
          .hba(
              "host all by_plain 127.0.0.1/32 password",
              "host all by_md5 127.0.0.1/32 md5",
              "host all by_scram 127.0.0.1/32 scram-sha-256")
          .start();

  private static final String TARGET = "host=127.0.0.1 dbname=postgres port=" + SERVER.port();

  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz().databaseLine("app", TARGET).password(TestHavuz.ADMIN, "admin");

  @BeforeAll
  static void createUsers() {
    SERVER.execute(
        """
        SET password_encryption = 'scram-sha-256';
        CREATE USER by_trust PASSWORD '%1$s';
        CREATE USER by_plain PASSWORD '%1$s';
        CREATE USER by_scram PASSWORD '%1$s';
        SET password_encryption = md5;
        CREATE USER by_md5 PASSWORD '%1$s'
        """
            .formatted(PASSWORD));
  }

  @ParameterizedTest
  @CsvSource({"trust, 0", "plain, 3", "md5, 5", "scram-sha-256, 10"})
  void aPlainPasswordServesEveryMethodOnBothSides(String authType, int request) {
    List<String> users = List.of("by_trust", "by_plain", "by_md5", "by_scram");
    users.forEach(user -> havuz.password(user, PASSWORD));
    havuz.setting("auth_type", authType).start();
    for (String user : users) {
      try (WireClient client = login(user).connect()) {
        assertThat(client.greeting().messages().get(0).body().int32()).isEqualTo(request);
        assertReconnects(client, user);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "plain, by_md5",
    "md5, by_md5",
    "plain, by_scram",
    "md5, by_scram",
    "scram-sha-256, by_scram"
  })
  void aStoredSecretServesBothSides(String authType, String user) {
    havuz.setting("auth_type", authType).password(user, secretOf(user)).start();
    for (int round = 0; round < 2; round++) {
      try (WireClient client = login(user).connect()) {
        assertReconnects(client, user);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"plain, by_plain", "md5, by_md5", "scram-sha-256, by_scram"})
  void realDriversLogIn(String authType, String user) throws SQLException {
    havuz
        .setting("auth_type", authType)
        .password("app", "pw")
        .databaseLine("app", TARGET + " user=" + user + " password='" + PASSWORD + "'")
        .start();

    assertThat(Drivers.jdbc(havuz.port(), "user=app&password=pw", WHO)).isEqualTo(user);
    assertThatThrownBy(() -> Drivers.jdbc(havuz.port(), "user=app&password=no", WHO))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("28P01"));
    assertThat(Drivers.psql(havuz.port(), "password=pw", WHO)).isEqualTo(user);
    assertThatThrownBy(() -> Drivers.psql(havuz.port(), "password=no", WHO))
        .hasMessageContaining(
            (authType.equals("scram-sha-256") ? "SASL" : "password") + " authentication failed");
  }

  @Test
  void realDriversPassScramThroughAndFollowANewPassword() throws SQLException {
    SERVER.execute("SET password_encryption = 'scram-sha-256'; ALTER USER by_scram PASSWORD 'new'");
    try {
      havuz
          .setting("auth_type", "scram-sha-256")
          .setting("server_lifetime", 0)
          .password("by_scram", secretOf("by_scram"))
          .start();
      assertThat(Drivers.jdbc(havuz.port(), "user=by_scram&password=new", WHO))
          .isEqualTo("by_scram");

      SERVER.execute(
          "SET password_encryption = 'scram-sha-256'; ALTER USER by_scram PASSWORD 'newer'");
      havuz.password("by_scram", secretOf("by_scram")).reload();
      assertThat(Drivers.psql(havuz.port(), "user=by_scram password=newer", WHO))
          .isEqualTo("by_scram");
    } finally {
      SERVER.execute(
          "SET password_encryption = 'scram-sha-256'; ALTER USER by_scram PASSWORD '"
              + PASSWORD
              + "'");
    }
  }

  @Test
  void aForcedUsersPasswordIsNotMixedUpWithTheClientsSecret() {
    havuz
        .setting("auth_type", "scram-sha-256")
        .password("by_scram", secretOf("by_trust"))
        .databaseLine("app", TARGET + " user=by_scram password='" + PASSWORD + "'")
        .start();

    assertServed(login("by_scram"));
  }

  @Test
  void aClientTakesItsKeysAlongToANewPool() {
    havuz
        .setting("auth_type", "scram-sha-256")
        .password("by_scram", secretOf("by_scram"))
        .databaseLine("app", TARGET + " user=by_trust")
        .start();
    try (WireClient client = login("by_scram").connect()) {
      havuz.databaseLine("app", TARGET).reload();

      assertThat(client.query(WHO).value()).isEqualTo("by_scram");
    }
  }

  @Test
  void theServersRefusalAndAUselessSecretAreExplained() {
    havuz.password("by_md5", "stale").password("by_scram", secretOf("by_scram")).start();

    assertThat(refusal(login("by_md5")).sqlState()).isEqualTo("28P01");
    assertThat(refusal(login("by_scram")))
        .hasMessageContaining("cannot do SCRAM authentication: wrong password type");
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "md5", "scram-sha-256"})
  void anUnknownUserLooksLikeAWrongPassword(String authType) {
    havuz.setting("auth_type", authType).password("known", PASSWORD).start();
    try (WireClient wrong = login("known").password("wrong").attempt();
        WireClient unknown = login("ghost").database("missing").attempt()) {
      assertThat(wrong.greeting().sqlState()).isEqualTo("28P01");
      assertThat(unknown.greeting().toString().replace("ghost", "known"))
          .isEqualTo(wrong.greeting().toString());
    }
  }

  @Test
  void trustAdmitsOnlyListedUsers() {
    assertThat(refusal(havuz.start().client().user("by_trust")).sqlState()).isEqualTo("28000");
  }

  @Test
  void scramIterationsAreThoseConfigured() {
    havuz
        .setting("auth_type", "scram-sha-256")
        .setting("scram_iterations", 77)
        .password("by_trust", PASSWORD)
        .start();
    try (WireClient client = login("by_trust").connect()) {
      assertThat(client.greeting().messages().get(1).body().rest()).asString().endsWith(",i=77");
    }
  }

  private WireClient.Builder login(String user) {
    return havuz.client().user(user).password(PASSWORD);
  }

  private void assertReconnects(WireClient client, String user) {
    String backend = backendOf(client);
    havuz.admin("PAUSE; RESUME").orThrow();
    assertThat(backendOf(client)).isNotEqualTo(backend);
    assertThat(client.query(WHO).value()).isEqualTo(user);
  }

  private static String secretOf(String user) {
    return SERVER
        .execute("SELECT rolpassword FROM pg_authid WHERE rolname = '" + user + "'")
        .get(0)
        .get(0);
  }
}
