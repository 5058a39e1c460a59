package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.refusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.server.tls.TestAuthority;
import dev.havuz.server.tls.TestAuthority.Issued;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ssl.NonValidatingFactory;

/** What TLS adds to a login: certificates, channel binding, and TLS from the first byte. */
class TlsLoginTest {
  private static final String WHO = "SELECT session_user";

  @TempDir private static Path folder;
  @AutoClose private static ThrowawayPostgres server;
  private static TestAuthority authority;
  private static Issued identity;

  @AutoClose private final TestHavuz havuz = new TestHavuz();

  /** The certificate names the address of the server, and of Havuz, but not localhost. */
  @BeforeAll
  static void startServer() throws Exception {
    authority = new TestAuthority(folder, "ours");
    identity = authority.issue("host", "127.0.0.1");
    server =
        ThrowawayPostgres.builder()
            .setting("password_encryption", "scram-sha-256")
            .tls(identity.certFile(), identity.keyFile())
            .tlsAuthority(authority.caFile())
            .hba(
                "hostssl all cnpg_pooler_pgbouncer 127.0.0.1/32 cert",
                "host all bound 127.0.0.1/32 scram-sha-256")
            .start();
    server.execute(
        """
        CREATE USER app;
        CREATE USER bound PASSWORD 'pw';
        CREATE USER cnpg_pooler_pgbouncer;
        CREATE FUNCTION public.user_search(uname text) RETURNS TABLE (usename name, passwd text)
          LANGUAGE sql SECURITY DEFINER
          AS 'SELECT usename, passwd FROM pg_catalog.pg_shadow WHERE usename = $1'
        """);
  }

  @BeforeEach
  void configureBothSides() {
    havuz
        .databaseLine("app", target("127.0.0.1"))
        .setting("server_tls_sslmode", "verify-full")
        .setting("server_tls_ca_file", authority.caFile())
        .setting("client_tls_sslmode", "prefer")
        .setting("client_tls_cert_file", identity.certFile())
        .setting("client_tls_key_file", identity.keyFile())
        .setting("client_tls_ca_file", authority.caFile());
  }

  @Test
  void aCertificateAdmitsTheListedUserThatItNames() throws Exception {
    havuz.setting("auth_type", "cert").setting("client_tls_sslmode", "verify-full").start();
    assertThat(psql(showing("app"))).isEqualTo("app");
    assertThat(psql(showing("service", "app"))).isEqualTo("app");
    assertRefused(showing("APP"), "certificate authentication failed");
    assertRefused(showing("bound") + " user=bound", "certificate authentication failed");
    assertThat(refusal(WireClient.unix(havuz.folder(), havuz.port()).user("app")))
        .hasMessageContaining("certificate authentication failed");
  }

  @Test
  void rulesAskSomeClientsForACertificate() throws Exception {
    havuz.password("app", "pw").setting("auth_ident_file", write("ident", "shop shop.example app"));
    for (String name : List.of("mapped", "signed", "both")) {
      havuz.databaseLine(name, target("127.0.0.1"));
    }
    hba(
        "hostssl mapped all all cert map=shop",
        "host signed all all trust clientcert=verify-ca",
        "hostssl both all all md5 clientcert=verify-full",
        "host app all all trust");
    havuz.start();
    Issued forged = new TestAuthority(folder, "theirs").issue("shop.example");

    assertThat(psql("sslmode=require")).isEqualTo("app");
    assertThat(psql("dbname=mapped" + showing("shop.example"))).isEqualTo("app");
    assertThat(psql("dbname=signed" + showing("anybody"))).isEqualTo("app");
    assertThat(psql("dbname=both password=pw" + showing("app"))).isEqualTo("app");
    assertRefused("dbname=mapped" + showing(forged), "SSL");
    assertRefused("dbname=mapped" + showing("app"), "certificate authentication failed");
    assertRefused("dbname=signed sslmode=require", "certificate authentication failed");
    assertRefused("dbname=signed sslmode=disable", "certificate authentication failed");
    assertRefused(
        "dbname=both password=pw" + showing("other"), "certificate authentication failed");
    assertRefused("dbname=both password=no" + showing("app"), "password authentication failed");
  }

  @Test
  void aModeThatCouldNotBeSetUpStillKeepsClientsOut() {
    havuz.setting("client_tls_ca_file", folder.resolve("missing")).start();
    havuz.admin("SET client_tls_sslmode = 'verify-ca'").orThrow();
    assertRefused("sslmode=require", "certificate authentication failed");
  }

  @Test
  void theLoginsOfACloudNativePgPoolerWork() throws Exception {
    Issued pooler = authority.issue("cnpg_pooler_pgbouncer");
    hba("local pgbouncer pgbouncer peer", "host all all 0.0.0.0/0 md5", "host all all ::/0 md5")
        .withoutDatabase("app")
        .databaseLine("*", "host=127.0.0.1 port=" + server.port())
        .setting("auth_file", "")
        .setting("auth_user", "cnpg_pooler_pgbouncer")
        .setting("auth_query", "SELECT usename, passwd FROM public.user_search($1)")
        .setting("auth_dbname", "postgres")
        .setting("admin_users", "pgbouncer")
        .setting("pool_mode", "session")
        .setting("server_tls_sslmode", "verify-ca")
        .setting("server_tls_cert_file", pooler.certFile())
        .setting("server_tls_key_file", pooler.keyFile())
        .start();

    assertThat(psql("user=bound password=pw dbname=template1")).isEqualTo("bound");
    assertRefused("user=bound password=no dbname=template1", "authentication failed");
    assertRefused("user=cnpg_pooler_pgbouncer password=x dbname=postgres", "authentication failed");
    try (WireClient console =
        WireClient.unix(havuz.folder(), havuz.port()).user("pgbouncer").connect()) {
      console.query("RELOAD").orThrow();
    }
  }

  @Test
  void scramIsBoundToTheChannelOnBothSides() throws SQLException {
    String secret =
        server.execute("SELECT rolpassword FROM pg_authid WHERE rolname = 'bound'").get(0).get(0);
    havuz
        .setting("auth_type", "scram-sha-256")
        .setting("server_channel_binding", "require")
        .password("bound", secret)
        .password("app", "pw")
        .start();
    assertThat(psql("user=bound password=pw channel_binding=require")).isEqualTo("bound");
    assertThat(psql("user=bound password=pw channel_binding=disable")).isEqualTo("bound");
    assertThat(Drivers.jdbc(havuz.port(), "user=bound&password=pw&channelBinding=require", WHO))
        .isEqualTo("bound");
    assertRefused("password=pw", "server_channel_binding is require");
  }

  @Test
  void aClientMayBeginWithTlsIfItNamesTheProtocol() throws Exception {
    havuz.start();
    assertThat(Drivers.jdbc(havuz.port(), "user=app&sslmode=require&sslNegotiation=direct", WHO))
        .isEqualTo("app");
    try (SSLSocket unnamed =
        (SSLSocket) new NonValidatingFactory("").createSocket("127.0.0.1", havuz.port())) {
      unnamed.setSoTimeout(20_000);
      unnamed.setEnabledProtocols(new String[] {"TLSv1.2"});
      unnamed.startHandshake();
      assertThat(unnamed.getInputStream().read()).isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void tlsMayFollowAProxysHeaderInOneWrite(boolean direct) throws Exception {
    hba("hostssl all all 192.0.2.7/32 trust")
        .setting("proxy_protocol_networks", "127.0.0.1")
        .start();
    try (Socket plain = new RelayedSocket(havuz.port())) {
      if (!direct) {
        Frontend.sslRequest().writeTo(plain.getOutputStream());
        plain.getOutputStream().flush();
        assertThat(plain.getInputStream().read()).isEqualTo('S');
      }
      try (SSLSocket tls =
          (SSLSocket)
              new NonValidatingFactory("").createSocket(plain, "127.0.0.1", havuz.port(), true)) {
        SSLParameters parameters = tls.getSSLParameters();
        parameters.setApplicationProtocols(new String[] {"postgresql"});
        tls.setSSLParameters(parameters);
        Frontend.startup(Frontend.PROTOCOL_3_0, Map.of("user", "app"))
            .writeTo(tls.getOutputStream());
        assertThat(tls.getInputStream().readNBytes(9))
            .as("AuthenticationOk")
            .containsExactly('R', 0, 0, 0, 8, 0, 0, 0, 0);
      }
    }
  }

  @Test
  void havuzMayBeginWithTlsToo() {
    try (ThrowawayPostgres recent =
        ThrowawayPostgres.builder()
            .embedded()
            .tls(identity.certFile(), identity.keyFile())
            .start()) {
      havuz
          .setting("server_tls_direct", 1)
          .databaseLine(
              "recent", "host=127.0.0.1 dbname=postgres user=postgres port=" + recent.port())
          .start();
      try (WireClient client = havuz.client().database("recent").connect()) {
        assertThat(client.query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").value())
            .isEqualTo("t");
      }
    }
  }

  @Test
  void aRenewedCertificateDropsNobody() throws Exception {
    Issued current = authority.issue("renewing", "127.0.0.1");
    havuz
        .setting("client_tls_cert_file", current.certFile())
        .setting("client_tls_key_file", current.keyFile());
    havuz.setting("pool_mode", "session").start();
    String url = "jdbc:postgresql://127.0.0.1:" + havuz.port() + "/app?user=app&sslmode=require";
    String checking =
        "host=localhost hostaddr=127.0.0.1 sslmode=verify-full sslrootcert=" + authority.caFile();
    try (Connection before = DriverManager.getConnection(url);
        Statement statement = before.createStatement()) {
      statement.execute("CREATE TEMP TABLE mine ()");
      assertRefused(checking, "does not match host name");

      authority.issue("renewing", "localhost");
      havuz.reload();
      System.gc();

      assertThat(psql(checking)).isEqualTo("app");
      assertThat(statement.execute("TABLE mine")).isTrue();
    }
  }

  @Test
  void eachHostOfAListIsCheckedUnderItsOwnName() {
    havuz
        .databaseLine("app", target("localhost,127.0.0.1") + " load_balance_hosts=disable")
        .databaseLine("unnamed", target("localhost,localhost"))
        .start();
    assertServed(havuz.client());
    assertThat(refusal(havuz.client().database("unnamed")))
        .hasMessageContaining("certificate verify failed");
  }

  @ParameterizedTest
  @CsvSource({
    "secure, server_tls13_ciphers, TLS_CHACHA20_POLY1305_SHA256, TLS_CHACHA20_POLY1305_SHA256",
    "!tlsv1.3, server_tls_ciphers, HIGH:!aNULL:!AESGCM:!CBC, ECDHE-ECDSA-CHACHA20-POLY1305"
  })
  void aChangeOfCiphersReplacesTheBackends(
      String protocols, String setting, String value, String cipher) {
    havuz.setting("server_tls_protocols", protocols).start();
    String sql = "SELECT cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    try (WireClient client = havuz.client().connect()) {
      assertThat(client.query(sql).value()).isNotEqualTo(cipher);
      havuz.setting(setting, value).reload();
      assertThat(client.query(sql).value()).isEqualTo(cipher);
    }
  }

  private String psql(String options) {
    return Drivers.psql(havuz.port(), options, WHO);
  }

  private void assertRefused(String options, String message) {
    // Or the skipping of the test would be taken for the refusal.
    Drivers.require("psql");
    assertThatThrownBy(() -> psql(options)).hasMessageFindingMatch("(?s)psql: error.*" + message);
  }

  private TestHavuz hba(String... lines) throws IOException {
    return havuz.setting("auth_type", "hba").setting("auth_hba_file", write("hba", lines));
  }

  private Path write(String name, String... lines) throws IOException {
    return Files.write(havuz.folder().resolve(name), List.of(lines));
  }

  private static String target(String host) {
    return "dbname=postgres host=" + host + " port=" + server.port();
  }

  private static String showing(String commonName, String... hosts) throws Exception {
    return showing(authority.issue(commonName, hosts));
  }

  private static String showing(Issued issued) {
    return " sslmode=require sslcert=" + issued.certFile() + " sslkey=" + issued.keyFile();
  }

  /** Sends a PROXY header together with whatever is first flushed. */
  private static final class RelayedSocket extends Socket {
    private final OutputStream out;

    RelayedSocket(int port) throws IOException {
      super(InetAddress.getLoopbackAddress(), port);
      setSoTimeout(20_000);
      out = new BufferedOutputStream(super.getOutputStream());
      out.write("PROXY TCP4 192.0.2.7 192.0.2.1 4711 6432\r\n".getBytes(UTF_8));
    }

    @Override
    public OutputStream getOutputStream() {
      return out;
    }
  }
}
