package dev.havuz.server.tls;

import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.netty.util.NetUtil;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** A throw-away certificate authority that writes PEM files into a directory. */
public final class TestAuthority {

  /** A certificate and its PKCS#8 key. Only the owner may read the key, as PostgreSQL demands. */
  public record Issued(Path certFile, Path keyFile, X509Bundle bundle) {}

  private final Path directory;
  private final String name;
  private final X509Bundle root;
  private final Path caFile;

  /** Authorities with different names can share a directory. */
  public TestAuthority(Path directory, String name) throws Exception {
    this.directory = directory;
    this.name = name;
    this.root =
        new CertificateBuilder()
            .subject("CN=" + name)
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    this.caFile = Files.writeString(directory.resolve(name + ".crt"), root.getCertificatePEM());
  }

  public Path caFile() {
    return caFile;
  }

  /** Issues an EC certificate that serves a client or a server, for host names or addresses. */
  public Issued issue(String commonName, String... hosts) throws Exception {
    return issue(CertificateBuilder.Algorithm.ecp256, commonName, hosts);
  }

  public Issued issue(CertificateBuilder.Algorithm algorithm, String commonName, String... hosts)
      throws Exception {
    CertificateBuilder builder =
        new CertificateBuilder().algorithm(algorithm).subject("CN=" + commonName);
    for (String host : hosts) {
      if (NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host)) {
        builder.addSanIpAddress(host);
      } else {
        builder.addSanDnsName(host);
      }
    }
    X509Bundle bundle = builder.buildIssuedBy(root);
    Path certFile = directory.resolve(name + "-" + commonName + ".crt");
    Path keyFile = directory.resolve(name + "-" + commonName + ".key");
    Files.writeString(certFile, bundle.getCertificatePEM());
    Files.writeString(keyFile, bundle.getPrivateKeyPEM());
    Files.setPosixFilePermissions(keyFile, PosixFilePermissions.fromString("rw-------"));
    return new Issued(certFile, keyFile, bundle);
  }
}
