package dev.havuz.server.tls;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.TlsSettings;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolConfig.Protocol;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectedListenerFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectorFailureBehavior;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import javax.net.ssl.SSLException;

/** What both sides do alike. */
final class Contexts {
  /** Keeps a connection that begins with TLS from being one meant for another protocol. */
  private static final String ALPN_PROTOCOL = "postgresql";

  private Contexts() {}

  static boolean agreedOnPostgres(SslHandler handler) {
    return ALPN_PROTOCOL.equals(handler.applicationProtocol());
  }

  /** Netty picks BoringSSL if it loads. Its contexts are freed by the garbage collector. */
  static SslContext build(SslContextBuilder builder, Config config, TlsSettings.Side side)
      throws ConfigException {
    new Ciphers(config, side).applyTo(builder);
    builder.applicationProtocolConfig(
        new ApplicationProtocolConfig(
            Protocol.ALPN,
            SelectorFailureBehavior.NO_ADVERTISE,
            SelectedListenerFailureBehavior.ACCEPT,
            ALPN_PROTOCOL));
    try {
      return builder.protocols(config.get(side.protocols())).build();
    } catch (SSLException | IllegalArgumentException e) {
      throw config.error(side.mode(), "cannot set up TLS: " + e.getMessage());
    }
  }

  /** Leaves the limit to {@code client_login_timeout} and {@code server_connect_timeout}. */
  static SslHandler withoutTimeout(SslHandler handler) {
    handler.setHandshakeTimeoutMillis(0);
    return handler;
  }
}
