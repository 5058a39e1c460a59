package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;

import com.unboundid.ldap.sdk.Attribute;
import com.unboundid.ldap.sdk.LDAPConnection;
import com.unboundid.ldap.sdk.LDAPException;
import dev.havuz.server.tls.TestAuthority;
import dev.havuz.testkit.Ports;
import dev.havuz.testkit.process.Child;
import io.netty.pkitesting.CertificateBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A throw-away OpenLDAP on loopback. Only those who have logged in may search it. */
final class Slapd implements AutoCloseable {
  private static final Path PROGRAM = Path.of("/usr/sbin/slapd");
  private static final Path SCHEMA = Path.of("/etc/ldap/schema");
  private static final String BASE = "dc=example,dc=net";
  private static final String MANAGER = "cn=manager," + BASE;

  private final int port;
  private final Map<String, Object> facts = new LinkedHashMap<>();
  private final Child process;

  /** Holds a port on which nothing listens. */
  private final Socket deaf = new Socket();

  /** Its certificate names its address, but not localhost. */
  Slapd(Path dir) throws Exception {
    TestAuthority authority = new TestAuthority(dir, "ours");
    // GnuTLS cannot read the EC keys that the JDK writes.
    TestAuthority.Issued identity =
        authority.issue(CertificateBuilder.Algorithm.rsa2048, "ldap", "127.0.0.1");
    port = Ports.free();
    int securePort;
    do {
      securePort = Ports.free();
    } while (securePort == port);
    facts.put("PORT", port);
    facts.put("SECURE", securePort);
    deaf.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    facts.put("CLOSED", deaf.getLocalPort());
    facts.put("BASE", BASE);
    facts.put("READER", "ldapbinddn=\"" + MANAGER + "\" ldapbindpasswd=secret");
    facts.put("AUTHORITY", authority.caFile());
    facts.put("FOLDER", dir);
    facts.put("STRANGER", new TestAuthority(dir, "theirs").caFile());
    Path elsewhere = Files.createDirectory(dir.resolve("elsewhere"));
    facts.put("NAMESAKE", new TestAuthority(elsewhere, "ours").caFile());
    String config =
        """
        include %1$s/core.schema
        include %1$s/cosine.schema
        include %1$s/inetorgperson.schema
        TLSCertificateFile %2$s
        TLSCertificateKeyFile %3$s
        allow bind_anon_dn
        access to * by users read by anonymous auth
        database ldif
        directory %4$s
        suffix %5$s
        rootdn %6$s
        rootpw secret
        """
            .formatted(SCHEMA, identity.certFile(), identity.keyFile(), dir, BASE, MANAGER);
    Path file = Files.writeString(dir.resolve("slapd.conf"), config);
    String urls = "ldap://127.0.0.1:" + port + " ldaps://127.0.0.1:" + securePort;
    process =
        new Child(
            new ProcessBuilder(PROGRAM.toString(), "-d", "none", "-f", file.toString(), "-h", urls),
            dir.resolve("slapd.log"));
    try {
      await()
          .ignoreException(LDAPException.class)
          .untilAsserted(
              () ->
                  add(
                      BASE,
                      new Attribute("objectClass", "domain"),
                      new Attribute("dc", "example")));
    } catch (RuntimeException e) {
      process.close();
      throw new IllegalStateException("slapd did not start: " + process.output(), e);
    }
  }

  static boolean isInstalled() {
    return Files.isExecutable(PROGRAM) && Files.isDirectory(SCHEMA);
  }

  void addUser(String relativeName, String uid, String password) throws LDAPException {
    add(
        relativeName + "," + BASE,
        new Attribute("objectClass", "inetOrgPerson"),
        new Attribute("uid", uid),
        new Attribute("cn", uid),
        new Attribute("sn", uid),
        new Attribute("userPassword", password));
  }

  /** Replaces the upper-case words of some options by this server's ports, names and files. */
  String fill(String options) {
    return Pattern.compile("\\b[A-Z]{4,}\\b")
        .matcher(options)
        .replaceAll(word -> Matcher.quoteReplacement(facts.get(word.group()).toString()));
  }

  @Override
  public void close() throws IOException {
    process.close();
    deaf.close();
  }

  private void add(String name, Attribute... attributes) throws LDAPException {
    try (LDAPConnection manager = new LDAPConnection("127.0.0.1", port, MANAGER, "secret")) {
      manager.add(name, attributes);
    }
  }
}
