package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.refusal;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.server.tls.TestAuthority;
import dev.havuz.server.tls.TestAuthority.Issued;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.ssl.NonValidatingFactory;

/** TLS with clients and with servers. */
class EncryptionTest {
  private static final String ENCRYPTED =
      "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

  @TempDir private static Path folder;
  @AutoClose private static ThrowawayPostgres server;
  private static TestAuthority authority;
  private static TestAuthority stranger;
  private static Issued identity;

  @AutoClose private final TestHavuz havuz = new TestHavuz();

  /** The server's certificate names its address, but not localhost. */
  @BeforeAll
  static void startServer() throws Exception {
    authority = new TestAuthority(folder, "ours");
    stranger = new TestAuthority(folder, "theirs");
    identity = authority.issue("app", "127.0.0.1");
    server =
        ThrowawayPostgres.builder()
            .tls(identity.certFile(), identity.keyFile())
            .tlsAuthority(authority.caFile())
            .hba("hostssl template1 app 127.0.0.1/32 cert")
            .start();
    server.execute("CREATE USER app");
  }

  @ParameterizedTest
  @CsvSource({
    "disable, f, true",
    "allow, t, true",
    "prefer, t, true",
    "require, t, false",
    "verify-ca, t, false",
    "verify-full, t, false"
  })
  void serverModes(String mode, String encrypted, boolean takesPlainServer) {
    toServer(mode).database("plain", "").start();
    try (WireClient client = havuz.client().connect()) {
      assertThat(client.query(ENCRYPTED).value()).isEqualTo(encrypted);
    }
    if (takesPlainServer) {
      assertServed(havuz.client().database("plain"));
    } else {
      assertThat(refusal(havuz.client().database("plain")))
          .hasMessageContaining("server refused SSL");
    }
  }

  @ParameterizedTest
  @CsvSource({"require, true, true", "verify-ca, true, false", "verify-full, false, false"})
  void serverCertificatesAreChecked(
      String mode, boolean takesOtherName, boolean takesOtherAuthority) {
    toServer(mode).databaseLine("named", target("localhost", "postgres")).start();
    assertHandshake(takesOtherName, havuz.client().database("named"));

    havuz.setting("server_tls_ca_file", stranger.caFile()).reload();
    assertHandshake(takesOtherAuthority, havuz.client());
  }

  @Test
  void theServerGetsHavuzsCertificateOverTheChosenProtocol() {
    toServer("verify-full").databaseLine("app", target("127.0.0.1", "template1")).start();
    assertThat(refusal(havuz.client())).hasMessageContaining("certificate");

    havuz
        .setting("server_tls_cert_file", identity.certFile())
        .setting("server_tls_key_file", identity.keyFile())
        .setting("server_tls_protocols", "tlsv1.2")
        .reload();
    try (WireClient client = havuz.client().connect()) {
      assertThat(
              client.query("SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()").value())
          .isEqualTo("TLSv1.2");
    }
  }

  @Test
  void anEncryptedBackendMovesBetweenThreadsAndOutlivesAReload() {

    toServer("verify-full").start();
    Set<String> backends = new HashSet<>();
    for (int round = 0; round < 8; round++) {
      try (WireClient client = havuz.client().connect()) {
        assertThat(client.query("SELECT repeat('x', 300000)").value()).hasSize(300_000);
        backends.add(backendOf(client));
      }
      if (round == 4) {
        havuz.reload();
      }
    }
    assertThat(backends).hasSize(1);

    havuz.setting("server_tls_sslmode", "disable").reload();
    try (WireClient client = havuz.client().connect()) {
      assertThat(client.query(ENCRYPTED).value()).isEqualTo("f");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "disable, true, false, false",
    "allow, true, true, true",
    "prefer, true, true, true",
    "require, false, true, true",
    "verify-ca, false, false, true",
    "verify-full, false, false, true"
  })
  void clientModes(String mode, boolean plain, boolean anonymous, boolean certified) {
    fromClients(mode).setting("auth_type", "scram-sha-256").password("app", "pw").start();

    assertThat(admits("sslmode=disable")).as("plain").isEqualTo(plain);
    assertThat(admits(verifying())).as("anonymous").isEqualTo(anonymous);
    assertThat(admits(verifying() + showing(identity))).as("certified").isEqualTo(certified);
  }

  @Test
  void aClientNeedsTheRightAuthorityAndProtocol() throws Exception {
    fromClients("verify-ca").setting("client_tls_protocols", "tlsv1.3").start();

    assertThat(admits(verifying() + showing(identity))).isTrue();
    assertThat(admits(verifying() + showing(stranger.issue("app")))).isFalse();
    assertThat(admits(verifying() + showing(identity) + " ssl_max_protocol_version=TLSv1.2"))
        .isFalse();
  }

  @Test
  void aReloadReplacesTheCertificate() throws Exception {
    fromClients("require").start();
    Issued renewed = stranger.issue("renewed", "127.0.0.1");
    havuz
        .setting("client_tls_cert_file", renewed.certFile())
        .setting("client_tls_key_file", renewed.keyFile())
        .writeFiles();
    try (WireClient console =
        WireClient.unix(havuz.folder(), havuz.port())
            .user(TestHavuz.ADMIN)
            .database("pgbouncer")
            .connect()) {
      console.query("RELOAD").orThrow();
    }

    assertThat(
            Drivers.jdbc(
                havuz.port(),
                "user=app&sslmode=verify-full&sslrootcert=" + stranger.caFile(),
                "SELECT 1"))
        .isEqualTo("1");
  }

  @Test
  void plainTextInPlaceOfAHandshakeIsNoLogin() {
    try (WireClient client = fromClients("prefer").start().client().open()) {
      client.send(Frontend.sslRequest());
      assertThat(client.readByte()).isEqualTo('S');
      client.send(Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "app")));

      assertThat(client.readByte()).as("the end, or a TLS alert").isIn(-1, 21);
    }
    assertServed(havuz.client());
  }

  @Test
  void aCancelGetsThroughWithTlsOnBothSides() throws SQLException {
    toServer("verify-full");
    fromClients("require").start();
    String url = "jdbc:postgresql://127.0.0.1:" + havuz.port() + "/app?user=app&sslmode=require";
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      CompletableFuture<?> cancel =
          CompletableFuture.runAsync(
              () -> {
                await()
                    .until(
                        () ->
                            !server
                                .execute(
                                    "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
                                .isEmpty());
                assertThatCode(statement::cancel).doesNotThrowAnyException();
              });

      assertThatThrownBy(() -> statement.execute("SELECT pg_sleep(120)"))
          .isInstanceOfSatisfying(
              SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("57014"));
      cancel.join();
      assertThat(statement.execute("SELECT 1")).isTrue();
    }
  }

  @Test
  void aCancelRequestMayItselfBeEncrypted() throws Exception {
    fromClients("prefer").start();
    try (Gate gate = new Gate();
        WireClient client = havuz.client().connect();
        Socket plain = new Socket(InetAddress.getLoopbackAddress(), havuz.port())) {
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();
      Frontend.sslRequest().writeTo(plain.getOutputStream());
      assertThat(plain.getInputStream().read()).isEqualTo('S');
      try (Socket encrypted =
          new NonValidatingFactory("").createSocket(plain, "127.0.0.1", havuz.port(), true)) {
        Frontend.cancelRequest(client.pid(), client.cancelKey())
            .writeTo(encrypted.getOutputStream());

        assertThat(client.readReply().sqlState()).isEqualTo("57014");
      }
    }
  }

  @Test
  void aCancelChecksTheHostThatItsBackendWasOpenedFor() {
    toServer("verify-full").start();
    try (WireClient client = havuz.client().connect()) {
      client.send(Frontend.query("SELECT pg_sleep(120)"));
      await()
          .until(
              () ->
                  !server
                      .execute("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
                      .isEmpty());
      havuz.databaseLine("app", target("localhost", "postgres")).reload();
      client.cancel();

      assertThat(client.readReply().sqlState()).isEqualTo("57014");
    }
  }

  private TestHavuz toServer(String mode) {
    return havuz
        .databaseLine("app", target("127.0.0.1", "postgres"))
        .setting("server_tls_sslmode", mode)
        .setting("server_tls_ca_file", authority.caFile());
  }

  private TestHavuz fromClients(String mode) {
    return havuz
        .setting("client_tls_sslmode", mode)
        .setting("client_tls_cert_file", identity.certFile())
        .setting("client_tls_key_file", identity.keyFile())
        .setting("client_tls_ca_file", authority.caFile());
  }

  private boolean admits(String options) {
    try {
      return Drivers.psql(havuz.port(), "password=pw " + options, "SELECT 1").equals("1");
    } catch (IllegalStateException refused) {
      assertThat(refused).hasMessageFindingMatch("(?s)failed:.*SSL");
      return false;
    }
  }

  private static void assertHandshake(boolean succeeds, WireClient.Builder login) {
    if (succeeds) {
      assertServed(login);
    } else {
      assertThat(refusal(login)).hasMessageContaining("TLS handshake error");
    }
  }

  private static String target(String host, String database) {
    return "pool_size=1 host=" + host + " port=" + server.port() + " dbname=" + database;
  }

  private static String verifying() {
    return "sslmode=verify-full sslrootcert=" + authority.caFile();
  }

  private static String showing(Issued certificate) {
    return " sslcert=" + certificate.certFile() + " sslkey=" + certificate.keyFile();
  }
}
