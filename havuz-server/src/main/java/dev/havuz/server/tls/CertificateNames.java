package dev.havuz.server.tls;

import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1String;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;

/**
 * Whom a certificate is made out to. It stands apart from {@link Certificates}, which every server
 * login uses, because loading BouncyCastle would stall an event loop for a quarter of a second.
 */
public final class CertificateNames {
  private static final Integer DNS_NAME = 2;

  private CertificateNames() {}

  /** Its common name, and its DNS names. */
  public static Set<String> of(X509Certificate certificate) {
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
