package dev.havuz.server.auth;

import com.ongres.scram.common.util.TlsServerEndpoint;
import java.security.GeneralSecurityException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The hash of a TLS server's certificate. A SCRAM proof that covers it is worthless to whoever sits
 * in between with another certificate (RFC 5929).
 */
public final class ChannelBinding {
  /** What a login to a server does about it, as in libpq's {@code channel_binding}. */
  public enum Mode {
    DISABLE,
    PREFER,
    REQUIRE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private final byte[] hash;

  ChannelBinding(byte[] hash) {
    this.hash = hash;
  }

  /** Returns null if the certificate's signature names no hash function, as with Ed25519. */
  public static @Nullable ChannelBinding to(Certificate server) {
    try {
      return new ChannelBinding(TlsServerEndpoint.getChannelBindingHash((X509Certificate) server));
    } catch (GeneralSecurityException undefined) {
      return null;
    }
  }

  byte[] hash() {
    return hash;
  }
}
