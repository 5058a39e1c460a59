package dev.havuz.server.directory;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.unboundid.ldap.sdk.LDAPConnectionOptions;
import com.unboundid.util.ssl.HostNameSSLSocketVerifier;
import com.unboundid.util.ssl.PEMFileTrustManager;
import com.unboundid.util.ssl.TrustAllTrustManager;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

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
        File[] files = authorities.stream().map(File::new).toArray(File[]::new);
        context.init(null, files.length == 0 ? null : only(new PEMFileTrustManager(files)), null);
      } else {
        context.init(null, only(new TrustAllTrustManager(false)), null);
      }
      return context.getSocketFactory();
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException("cannot set up TLS for LDAP: " + e.getMessage(), e);
    }
  }

  private static TrustManager[] only(TrustManager manager) {
    return new TrustManager[] {manager};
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
