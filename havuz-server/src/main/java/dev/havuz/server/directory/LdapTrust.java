package dev.havuz.server.directory;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.unboundid.ldap.sdk.LDAPConnectionOptions;
import com.unboundid.util.ssl.HostNameSSLSocketVerifier;
import com.unboundid.util.ssl.TrustAllTrustManager;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/**
 * Which LDAP servers to believe. PgBouncer leaves that to OpenLDAP, so this reads the same options
 * from the same places: {@code ldap.conf}, the file in {@code LDAPCONF}, and the environment.
 *
 * @param authorities PEM files or directories of them; none stands for the JVM's authorities
 */
record LdapTrust(List<String> authorities, boolean verifies) {
  private static final List<Path> SYSTEM_FILES =
      List.of(Path.of("/etc/ldap/ldap.conf"), Path.of("/etc/openldap/ldap.conf"));
  private static final String CA_FILE = "TLS_CACERT";
  private static final String CA_DIRECTORY = "TLS_CACERTDIR";
  private static final String CHECKS = "TLS_REQCERT";

  /** With a {@code caFile}, trusts that alone. */
  static LdapTrust of(String caFile) {
    return caFile.isEmpty()
        ? read(SYSTEM_FILES, System.getenv())
        : new LdapTrust(List.of(caFile), true);
  }

  static LdapTrust read(List<Path> systemFiles, Map<String, String> environment) {
    Map<String, String> options = new HashMap<>();
    systemFiles.stream().filter(Files::exists).forEach(file -> readInto(options, file));
    String own = environment.get("LDAPCONF");
    if (own != null) {
      readInto(options, Path.of(own));
    }
    for (String name : List.of(CA_FILE, CA_DIRECTORY, CHECKS)) {
      options.compute(name, (key, value) -> environment.getOrDefault("LDAP" + name, value));
    }
    return new LdapTrust(
        Stream.of(CA_FILE, CA_DIRECTORY).map(options::get).filter(Objects::nonNull).toList(),
        !options.getOrDefault(CHECKS, "demand").matches("(?i)never|allow"));
  }

  /** Also has the connections check the server's name. */
  SSLSocketFactory sockets(LDAPConnectionOptions connections) {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      if (verifies) {
        connections.setSSLSocketVerifier(new HostNameSSLSocketVerifier(true));
        context.init(null, trustManagers(), null);
      } else {
        context.init(null, new TrustManager[] {new TrustAllTrustManager(false)}, null);
      }
      return context.getSocketFactory();
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalArgumentException("cannot set up TLS for LDAP: " + e.getMessage(), e);
    }
  }

  /** The JDK's. The LDAP library's own for PEM files compares names, and checks no signature. */
  private TrustManager[] trustManagers() throws GeneralSecurityException, IOException {
    KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
    trusted.load(null, null);
    for (String authority : authorities) {
      for (Certificate certificate : certificatesAt(Path.of(authority))) {
        trusted.setCertificateEntry(String.valueOf(trusted.size()), certificate);
      }
    }
    if (!authorities.isEmpty() && trusted.size() == 0) {
      throw new CertificateException("no certificate in " + String.join(" or ", authorities));
    }
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(authorities.isEmpty() ? null : trusted);
    return factory.getTrustManagers();
  }

  private static List<Certificate> certificatesAt(Path path)
      throws CertificateException, IOException {
    if (!Files.isDirectory(path)) {
      return certificatesIn(path);
    }
    List<Certificate> all = new ArrayList<>();
    try (Stream<Path> files = Files.list(path)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        try {
          all.addAll(certificatesIn(file));
        } catch (CertificateException other) {
          // OpenLDAP too passes over what else such a directory holds.
        }
      }
    }
    return all;
  }

  private static List<Certificate> certificatesIn(Path file) throws CertificateException {
    try (InputStream in = Files.newInputStream(file)) {
      return List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
    } catch (IOException | CertificateException e) {
      throw new CertificateException("cannot read certificates from " + file + ": " + e, e);
    }
  }

  private static void readInto(Map<String, String> options, Path file) {
    try {
      for (String line : Files.readAllLines(file, ISO_8859_1)) {
        String[] words = line.strip().split("\\s+", 2);
        if (words.length == 2) {
          options.put(words[0].toUpperCase(Locale.ROOT), words[1]);
        }
      }
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read " + file + ": " + e, e);
    }
  }
}
