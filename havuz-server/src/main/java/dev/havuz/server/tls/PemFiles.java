package dev.havuz.server.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.FileFaults;
import dev.havuz.server.config.Setting;
import dev.havuz.server.config.TlsSettings;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;

/** Reads the PEM files that settings name. Each fault names the setting and the file. */
record PemFiles(Config config) {
  /** The kinds of key that both TLS providers take, each with a way to sign. */
  private static final Map<String, String> SIGNATURES =
      Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA");

  /** A certificate chain, leaf first, and the leaf's key. */
  record Identity(PrivateKey key, List<X509Certificate> chain) {}

  Identity identity(TlsSettings.Side side) throws ConfigException {
    // Checked here, and not with the other settings, so that SET can give the two one by one.
    require(side.keyFile(), side.certFile());
    require(side.certFile(), side.keyFile());
    List<X509Certificate> chain = certificates(side.certFile());
    PrivateKey key = privateKey(side.keyFile());
    if (!SIGNATURES.containsKey(key.getAlgorithm())) {
      throw fault(side.keyFile(), "holds a kind of key that Havuz does not support; use RSA or EC");
    }
    // A TLS library would notice only in a handshake, and blame the peer.
    if (!belongTogether(key, chain.get(0))) {
      throw fault(
          side.keyFile(),
          "is not the key of the first certificate in "
              + path(side.certFile())
              + "; name a matching pair, with any intermediates after the certificate");
    }
    return new Identity(key, chain);
  }

  List<X509Certificate> certificates(Setting<Optional<Path>> setting) throws ConfigException {
    List<X509Certificate> certificates = new ArrayList<>();
    try {
      for (Object block : blocks(setting)) {
        if (block instanceof X509CertificateHolder certificate) {
          certificates.add(new JcaX509CertificateConverter().getCertificate(certificate));
        }
      }
    } catch (CertificateException e) {
      throw fault(setting, "has an unusable certificate: " + e.getMessage());
    }
    if (certificates.isEmpty()) {
      throw fault(setting, "holds no certificate; it needs a BEGIN CERTIFICATE block");
    }
    return certificates;
  }

  private void require(Setting<Optional<Path>> given, Setting<Optional<Path>> other)
      throws ConfigException {
    if (config.get(other).isEmpty()) {
      throw fault(given, "needs " + other + "; set that too");
    }
  }

  private PrivateKey privateKey(Setting<Optional<Path>> setting) throws ConfigException {
    for (Object block : blocks(setting)) {
      if (block instanceof PEMEncryptedKeyPair || block instanceof PKCS8EncryptedPrivateKeyInfo) {
        throw fault(setting, "has a passphrase; write a copy without one, with openssl pkey");
      }
      Object key = block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block;
      if (key instanceof PrivateKeyInfo info) {
        try {
          return new JcaPEMKeyConverter().getPrivateKey(info);
        } catch (IOException e) {
          throw fault(setting, "holds a key that the JVM cannot use; make an RSA or EC key");
        }
      }
    }
    throw fault(setting, "holds no private key; it needs a BEGIN PRIVATE KEY block");
  }

  private List<Object> blocks(Setting<Optional<Path>> setting) throws ConfigException {
    String text;
    try {
      text = Files.readString(path(setting), ISO_8859_1);
    } catch (IOException e) {
      throw config.error(setting, FileFaults.describe(path(setting), e));
    }
    List<Object> blocks = new ArrayList<>();
    try (PEMParser parser = new PEMParser(new StringReader(text))) {
      for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
        blocks.add(block);
      }
    } catch (IOException | IllegalArgumentException | IllegalStateException e) {
      throw fault(setting, "is not valid PEM; it may be cut short, so copy it again");
    }
    return blocks;
  }

  private static boolean belongTogether(PrivateKey key, X509Certificate certificate) {
    try {
      Signature signature = Signature.getInstance(SIGNATURES.get(key.getAlgorithm()));
      signature.initSign(key);
      byte[] signed = signature.sign();
      signature.initVerify(certificate.getPublicKey());
      return signature.verify(signed);
    } catch (GeneralSecurityException e) {
      return false;
    }
  }

  private Path path(Setting<Optional<Path>> setting) {
    return config.get(setting).orElseThrow();
  }

  private ConfigException fault(Setting<Optional<Path>> setting, String problem) {
    return config.error(setting, path(setting) + " " + problem);
  }
}
