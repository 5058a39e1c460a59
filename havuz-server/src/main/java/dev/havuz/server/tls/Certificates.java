package dev.havuz.server.tls;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.bouncycastle.asn1.ASN1String;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.jspecify.annotations.Nullable;

/** The certificate that the other end of a connection has shown. */
public final class Certificates {
  private static final Integer DNS_NAME = 2;

  private Certificates() {}

  /** Null without TLS, or if it showed none. A client's has been checked; a server's may not be. */
  public static @Nullable X509Certificate ofPeer(Channel channel) {
    SslHandler handler = channel.pipeline().get(SslHandler.class);
    try {
      return handler == null
          ? null
          : (X509Certificate) handler.engine().getSession().getPeerCertificates()[0];
    } catch (SSLPeerUnverifiedException none) {
      return null;
    }
  }

  /** Why a handshake failed, in OpenSSL's words if it was for the certificate. */
  public static String explain(Throwable failure) {
    String kind = "";
    Throwable root = failure;
    for (; root.getCause() != null; root = root.getCause()) {
      kind = root.getCause() instanceof CertificateException ? "certificate verify failed: " : kind;
    }
    return kind + Objects.requireNonNullElse(root.getMessage(), root.toString());
  }

  /** Its common name, and its DNS names. */
  public static Set<String> names(X509Certificate certificate) {
    Set<String> names = new HashSet<>();
    Stream.of(X500Name.getInstance(certificate.getSubjectX500Principal().getEncoded()).getRDNs())
        .flatMap(part -> Stream.of(part.getTypesAndValues()))
        .filter(part -> part.getType().equals(BCStyle.CN) && part.getValue() instanceof ASN1String)
        // An authority vouches for one common name; a second may be the applicant's own idea.
        .findFirst()
        .ifPresent(part -> names.add(((ASN1String) part.getValue()).getString()));
    try {
      Collection<List<?>> others = certificate.getSubjectAlternativeNames();
      for (List<?> other : others == null ? List.<List<?>>of() : others) {
        if (other.get(0).equals(DNS_NAME)) {
          names.add((String) other.get(1));
        }
      }
    } catch (CertificateParsingException damaged) {
      return Set.of();
    }
    return names;
  }
}
