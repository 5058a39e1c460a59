package dev.havuz.server.tls;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.SslMode;
import dev.havuz.server.config.TlsSettings.Side;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import org.jspecify.annotations.Nullable;

/** TLS on connections from clients, where Havuz is the TLS server. Thread-safe. */
public final class ClientTls {
  private final SslMode mode;
  private final @Nullable SslContext context;

  private ClientTls(SslMode mode, @Nullable SslContext context) {
    this.mode = mode;
    this.context = context;
  }

  /** Reads the key and the certificates, which blocks. Loads nothing if TLS is disabled. */
  public static ClientTls from(Config config) throws ConfigException {
    SslMode mode = config.get(Side.CLIENT.mode());
    return new ClientTls(mode, mode.enabled() ? context(config, mode) : null);
  }

  private static SslContext context(Config config, SslMode mode) throws ConfigException {
    PemFiles files = new PemFiles(config);
    PemFiles.Identity identity = files.identity(Side.CLIENT);
    SslContextBuilder builder = SslContextBuilder.forServer(identity.key(), identity.chain());
    if (mode.verifiesPeer()) {
      builder.trustManager(files.certificates(Side.CLIENT.caFile())).clientAuth(ClientAuth.REQUIRE);
    }
    return Contexts.build(builder, config, Side.CLIENT);
  }

  public SslMode mode() {
    return mode;
  }

  /** Makes the handler for one connection. The mode must be {@link SslMode#enabled}. */
  public SslHandler newHandler(ByteBufAllocator allocator) {
    if (context == null) {
      throw new IllegalStateException("client_tls_sslmode is disable");
    }
    return Contexts.withoutTimeout(context.newHandler(allocator));
  }
}
