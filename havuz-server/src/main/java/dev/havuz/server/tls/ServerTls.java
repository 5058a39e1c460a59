package dev.havuz.server.tls;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Settings;
import dev.havuz.server.config.SslMode;
import dev.havuz.server.config.TlsSettings.Side;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * TLS on connections to servers, where Havuz is the TLS client. Thread-safe.
 *
 * <p>The default mode asks every server for TLS, and many say no. So unless there are files or
 * ciphers to check, the TLS library is loaded only when a server has said yes.
 */
public final class ServerTls {
  private final Config config;
  private final SslMode mode;
  private volatile @Nullable SslContext context;

  private ServerTls(Config config) {
    this.config = config;
    this.mode = config.get(Side.SERVER.mode());
  }

  /** Reads the key and the certificates, if any are in use, which blocks. */
  public static ServerTls from(Config config) throws ConfigException {
    ServerTls tls = new ServerTls(config);
    if (tls.hasIdentity()
        || tls.hasAuthorities()
        || tls.isDirect()
        || (tls.mode.enabled() && !new Ciphers(config, Side.SERVER).areDefault())) {
      tls.context = tls.build();
    }
    return tls;
  }

  public SslMode mode() {
    return mode;
  }

  /** Whether connections begin with TLS, without an SSLRequest. The library is then loaded. */
  public boolean isDirect() {
    return config.get(Settings.SERVER_TLS_DIRECT);
  }

  /** Whether a finished handshake will do: a direct one must have agreed on the protocol. */
  public boolean accepts(SslHandler handler) {
    return !isDirect() || Contexts.agreedOnPostgres(handler);
  }

  /** Whether {@link #newHandler} is cheap. If not, call {@link #load} off the event loop first. */
  public boolean isLoaded() {
    return context != null;
  }

  /** Loads the TLS library if that is still to do, which can take a second. */
  public void load() {
    context();
  }

  /**
   * Makes the handler for one connection. The mode must be {@link SslMode#enabled}.
   *
   * @param host as configured, not as resolved: it goes into SNI, and verify-full checks it
   */
  public SslHandler newHandler(ByteBufAllocator allocator, String host, int port) {
    return Contexts.withoutTimeout(context().newHandler(allocator, host, port));
  }

  private synchronized SslContext context() {
    if (!mode.enabled()) {
      throw new IllegalStateException("server_tls_sslmode is disable");
    }
    SslContext loaded = context;
    if (loaded == null) {
      try {
        loaded = build();
      } catch (ConfigException e) {
        throw new IllegalStateException(e.getMessage(), e);
      }
      context = loaded;
    }
    return loaded;
  }

  private SslContext build() throws ConfigException {
    // Netty checks the host name unless it is told not to.
    SslContextBuilder builder =
        SslContextBuilder.forClient()
            .endpointIdentificationAlgorithm(mode == SslMode.VERIFY_FULL ? "HTTPS" : null);
    if (hasIdentity()) {
      PemFiles.Identity identity = new PemFiles(config).identity(Side.SERVER);
      builder.keyManager(identity.key(), identity.chain());
    }
    if (hasAuthorities()) {
      builder.trustManager(new PemFiles(config).certificates(Side.SERVER.caFile()));
    } else if (!mode.verifiesPeer()) {
      builder.trustManager(InsecureTrustManagerFactory.INSTANCE);
    }
    return Contexts.build(builder, config, Side.SERVER);
  }

  private boolean hasIdentity() {
    return mode.enabled()
        && (config.get(Side.SERVER.keyFile()).isPresent()
            || config.get(Side.SERVER.certFile()).isPresent());
  }

  private boolean hasAuthorities() {
    return mode.verifiesPeer() && config.get(Side.SERVER.caFile()).isPresent();
  }
}
