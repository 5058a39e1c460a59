package dev.havuz.server.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.tls.TestAuthority.Issued;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.pkitesting.CertificateBuilder.Algorithm;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import org.bouncycastle.asn1.ASN1Object;
import org.bouncycastle.asn1.pkcs.EncryptedPrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our side for servers shakes hands with our side for clients. */
class TlsTest {
  private static final ByteBufAllocator ALLOCATOR = ByteBufAllocator.DEFAULT;
  private static final String HOST = "db.example";

  @TempDir Path dir;
  private TestAuthority ours;
  private TestAuthority foreign;
  private Issued server;

  @BeforeEach
  void issueCertificates() throws Exception {
    ours = new TestAuthority(dir, "ours");
    foreign = new TestAuthority(dir, "foreign");
    server = ours.issue("server", HOST, "127.0.0.1", "::1");
  }

  @ParameterizedTest
  @CsvSource({
    "allow, foreign, other.example, true",
    "prefer, foreign, other.example, true",
    "require, foreign, other.example, true",
    "verify-ca, ours, other.example, true",
    "verify-ca, foreign, db.example, false",
    "verify-ca, jvm, db.example, false",
    "verify-full, ours, db.example, true",
    "verify-full, ours, 127.0.0.1, true",
    "verify-full, ours, ::1, true",
    "verify-full, ours, other.example, false",
    "verify-full, ours, 127.0.0.2, false",
    "verify-full, foreign, db.example, false",
    "verify-full, jvm, db.example, false"
  })
  void checksAServerAsTheModeSays(String mode, String trusted, String host, boolean succeeds)
      throws Exception {
    String caFile = trusted.equals("jvm") ? "" : authority(trusted).caFile().toString();
    Config config = config("server_tls_sslmode = " + mode, "server_tls_ca_file = " + caFile);

    assertThat(shakesHands(config, host)).isEqualTo(succeeds);
  }

  @ParameterizedTest
  @CsvSource({
    "allow, none, true",
    "prefer, none, true",
    "require, none, true",
    "require, foreign, true",
    "verify-ca, ours, true",
    "verify-ca, foreign, false",
    "verify-ca, none, false",
    "verify-full, ours, true",
    "verify-full, foreign, false",
    "verify-full, none, false"
  })
  void checksAClientAsTheModeSays(String mode, String issuer, boolean succeeds) throws Exception {
    Config config =
        config(
            "client_tls_sslmode = " + mode,
            "client_tls_ca_file = " + ours.caFile(),
            issuer.equals("none") ? "" : identity("server", authority(issuer).issue("app")));

    assertThat(shakesHands(config, HOST)).isEqualTo(succeeds);
  }

  @ParameterizedTest
  @CsvSource({
    "tlsv1.2, secure, true",
    "all, tlsv1.3, true",
    "tlsv1.3, tlsv1.2, false",
    "tlsv1.2, tlsv1.3, false"
  })
  void keepsToTheProtocols(String accepted, String offered, boolean succeeds) throws Exception {
    Config config =
        config("client_tls_protocols = " + accepted, "server_tls_protocols = " + offered);

    assertThat(shakesHands(config, HOST)).isEqualTo(succeeds);
  }

  @ParameterizedTest
  @CsvSource({
    "ciphers = ECDHE-ECDSA-AES256-GCM-SHA384, tlsv1.2, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    "ciphers = HIGH:MEDIUM:+3DES:!aNULL:!AES, tlsv1.2, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
    "ciphers = ECDHE+AESGCM, tlsv1.3, TLS_AES_|TLS_CHACHA20"
  })
  void keepsToTheCiphers(String setting, String protocol, String suite) throws Exception {
    assertThat(
            suite(
                config(
                    "client_tls_" + setting,
                    "server_tls_ciphers = ALL",
                    "server_tls_protocols = " + protocol)))
        .containsPattern("^(" + suite + ")");
  }

  @Test
  void keepsToTheCiphersOfTls13() throws Exception {
    String only = "client_tls13_ciphers = TLS_AES_256_GCM_SHA384";
    assertThat(suite(config(only))).isEqualTo("TLS_AES_256_GCM_SHA384");
    assertThat(shakesHands(config(only, "server_tls_protocols = tlsv1.2"), HOST)).isTrue();
    assertThat(shakesHands(config(only, "server_tls13_ciphers = TLS_AES_128_GCM_SHA256"), HOST))
        .isFalse();
  }

  @ParameterizedTest
  @CsvSource({"P-384, true", "X25519, false"})
  void keepsToTheCurve(String offered, boolean succeeds) throws Exception {
    SslHandler accepting =
        ClientTls.from(config("client_tls_ecdhcurve = secp384r1")).newHandler(ALLOCATOR);
    SslHandler dialling =
        SslContextBuilder.forClient()
            .trustManager(ours.caFile().toFile())
            .option(OpenSslContextOption.GROUPS, new String[] {offered})
            .build()
            .newHandler(ALLOCATOR, HOST, 5432);
    try (Link link = new Link(accepting, dialling)) {
      assertThat(link.isUp()).isEqualTo(succeeds);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "client_tls_ciphers = unknown, no ciphers",
    "server_tls_ciphers = unknown, no ciphers",
    "client_tls13_ciphers = unknown, failed to set the TLSv1.3 cipher suites",
    "client_tls_ecdhcurve = sect571r1, secp384r1"
  })
  void refusesAChoiceThatItCannotKeepTo(String line, String cause) throws Exception {
    Config config = config(line);
    assertThatThrownBy(() -> shakesHands(config, HOST))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void sendsTheHostName() throws Exception {
    SslHandler accepting = ClientTls.from(config()).newHandler(ALLOCATOR);
    SslHandler dialling = ServerTls.from(config()).newHandler(ALLOCATOR, HOST, 5432);

    try (Link link = new Link(accepting, dialling)) {
      assertThat(link.isUp()).isTrue();
      assertThat(((ExtendedSSLSession) accepting.engine().getSession()).getRequestedServerNames())
          .containsExactly(new SNIHostName(HOST));
    }
  }

  @Test
  void loadsNothingUntilItIsNeeded() throws Exception {
    Config config = config("client_tls_sslmode = disable", "client_tls_key_file = missing");
    ClientTls disabled = ClientTls.from(config);
    ServerTls lazy = ServerTls.from(config);

    assertThatIllegalStateException().isThrownBy(() -> disabled.newHandler(ALLOCATOR));
    assertThat(lazy.isLoaded()).isFalse();
    lazy.load();
    assertThat(lazy.isLoaded()).isTrue();
  }

  @Test
  void readsATraditionalRsaKey() throws Exception {
    server = ours.issue(Algorithm.rsa2048, "rsa", HOST);
    Files.writeString(server.keyFile(), pem("RSA PRIVATE KEY", innerKey()));

    assertThat(shakesHands(config(), HOST)).isTrue();
  }

  @Test
  void readsATraditionalEcKeyAfterItsParameters() throws Exception {
    ASN1Object curve = SECObjectIdentifiers.secp256r1;
    ECPrivateKey key = new ECPrivateKey(256, ECPrivateKey.getInstance(innerKey()).getKey(), curve);
    Files.writeString(server.keyFile(), pem("EC PARAMETERS", curve) + pem("EC PRIVATE KEY", key));

    assertThat(shakesHands(config(), HOST)).isTrue();
  }

  @Test
  void aFaultyFileIsNamedWithItsSetting() throws Exception {
    ASN1Object encrypted =
        new EncryptedPrivateKeyInfo(
            new AlgorithmIdentifier(PKCSObjectIdentifiers.id_PBES2), new byte[16]);
    Path locked = Files.writeString(dir.resolve("locked"), pem("ENCRYPTED PRIVATE KEY", encrypted));
    Path cut =
        Files.writeString(dir.resolve("cut"), server.bundle().getCertificatePEM().substring(0, 99));

    assertFault("client_tls_key_file", dir.resolve("missing"), "no such file");
    assertFault("client_tls_key_file", server.certFile(), "holds no private key");
    assertFault("client_tls_key_file", locked, "has a passphrase");
    assertFault("client_tls_key_file", ours.issue("other").keyFile(), "is not the key of");
    assertFault("client_tls_key_file", ours.issue(Algorithm.ed25519, "ed").keyFile(), "RSA or EC");
    assertFault("client_tls_cert_file", cut, "is not valid PEM");
    assertFault("server_tls_cert_file", server.certFile(), "needs server_tls_key_file");
    assertFault("server_tls_key_file", server.keyFile(), "needs server_tls_cert_file");
    assertFault("server_tls_ca_file", server.keyFile(), "holds no certificate");
  }

  private void assertFault(String setting, Path file, String cause) throws Exception {
    Config config = config("server_tls_sslmode = verify-ca", setting + " = " + file);

    assertThatThrownBy(() -> shakesHands(config, HOST))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("tls.ini:6: " + setting, file.toString(), cause);
  }

  private TestAuthority authority(String name) {
    return name.equals("ours") ? ours : foreign;
  }

  private Config config(String... lines) throws IOException, ConfigException {
    String start = "[pgbouncer]\nclient_tls_sslmode = require\n" + identity("client", server);
    return Config.load(Files.writeString(dir.resolve("tls.ini"), start + String.join("\n", lines)));
  }

  private static String identity(String side, Issued issued) {
    return "%s_tls_key_file = %s\n%s_tls_cert_file = %s\n"
        .formatted(side, issued.keyFile(), side, issued.certFile());
  }

  private ASN1Object innerKey() throws IOException {
    byte[] pkcs8 = server.bundle().getKeyPair().getPrivate().getEncoded();
    return PrivateKeyInfo.getInstance(pkcs8).parsePrivateKey().toASN1Primitive();
  }

  private static String pem(String label, ASN1Object content) throws IOException {
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
        .formatted(label, Base64.getMimeEncoder().encodeToString(content.getEncoded()), label);
  }

  private static String suite(Config config) throws ConfigException {
    SslHandler accepting = ClientTls.from(config).newHandler(ALLOCATOR);
    try (Link link =
        new Link(accepting, ServerTls.from(config).newHandler(ALLOCATOR, HOST, 5432))) {
      assertThat(link.isUp()).isTrue();
      return accepting.engine().getSession().getCipherSuite();
    }
  }

  private static boolean shakesHands(Config config, String host) throws ConfigException {
    ClientTls clients = ClientTls.from(config);
    ServerTls servers = ServerTls.from(config);
    try (Link link =
        new Link(clients.newHandler(ALLOCATOR), servers.newHandler(ALLOCATOR, host, 5432))) {
      return link.isUp();
    }
  }

  /** Two handlers that have exchanged all that they had to say, in memory. */
  private static final class Link implements AutoCloseable {
    private final EmbeddedChannel left;
    private final EmbeddedChannel right;

    Link(SslHandler accepting, SslHandler dialling) {
      left = new EmbeddedChannel(accepting, new CloseOnError());
      right = new EmbeddedChannel(dialling, new CloseOnError());
      while (!left.outboundMessages().isEmpty() || !right.outboundMessages().isEmpty()) {
        carry(right, left);
        carry(left, right);
      }
    }

    boolean isUp() {
      return isUp(left) && isUp(right);
    }

    private static boolean isUp(EmbeddedChannel end) {
      return end.isOpen() && end.pipeline().get(SslHandler.class).handshakeFuture().isSuccess();
    }

    private static void carry(EmbeddedChannel from, EmbeddedChannel to) {
      for (Object bytes = from.readOutbound(); bytes != null; bytes = from.readOutbound()) {
        if (to.isOpen()) {
          to.writeInbound(bytes);
        } else {
          ReferenceCountUtil.release(bytes);
        }
      }
    }

    @Override
    public void close() {
      left.finishAndReleaseAll();
      right.finishAndReleaseAll();
    }
  }

  private static final class CloseOnError extends ChannelInboundHandlerAdapter {
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      context.close();
    }
  }
}
