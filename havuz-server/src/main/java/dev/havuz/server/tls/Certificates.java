package dev.havuz.server.tls;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Objects;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** The certificate that the other end of a connection has shown. */
public final class Certificates {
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
}
