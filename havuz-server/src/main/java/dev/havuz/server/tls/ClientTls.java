package dev.havuz.server.tls;

import dev.havuz.server.auth.ChannelBinding;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Settings;
import dev.havuz.server.config.SslMode;
import dev.havuz.server.config.TlsSettings.Side;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** TLS on connections from clients, where Havuz is the TLS server. Thread-safe. */
public final class ClientTls {
  private static final Map<String, String> CURVES =
      Map.of(
          "x25519",
          "X25519",
          "prime256v1",
          "P-256",
          "secp256r1",
          "P-256",
          "secp384r1",
          "P-384",
          "secp521r1",
          "P-521");

  private final SslMode mode;
  private final @Nullable SslContext context;
  private final @Nullable ChannelBinding binding;

  private ClientTls(SslMode mode, @Nullable SslContext context, @Nullable ChannelBinding binding) {
    this.mode = mode;
    this.context = context;
    this.binding = binding;
  }

  /** Reads the key and the certificates, which blocks. Loads nothing if TLS is disabled. */
  public static ClientTls from(Config config) throws ConfigException {
    SslMode mode = config.get(Side.CLIENT.mode());
    if (!mode.enabled()) {
      return new ClientTls(mode, null, null);
    }
    PemFiles files = new PemFiles(config);
    PemFiles.Identity identity = files.identity(Side.CLIENT);
    SslContextBuilder builder = SslContextBuilder.forServer(identity.key(), identity.chain());
    if (mode.verifiesPeer()
        || (config.access().usesCertificates() && config.get(Side.CLIENT.caFile()).isPresent())) {
      builder
          .trustManager(files.certificates(Side.CLIENT.caFile()))
          .clientAuth(mode.verifiesPeer() ? ClientAuth.REQUIRE : ClientAuth.OPTIONAL);
    }
    chooseCurve(builder, config);
    return new ClientTls(
        mode,
        Contexts.build(builder, config, Side.CLIENT),
        ChannelBinding.to(identity.chain().get(0)));
  }

  /** As in PgBouncer on today's OpenSSL, {@code none} leaves the choice to the library too. */
  private static void chooseCurve(SslContextBuilder builder, Config config) throws ConfigException {
    String name = config.get(Settings.CLIENT_TLS_ECDHCURVE).toLowerCase(Locale.ROOT);
    if (List.of("", "auto", "none").contains(name)) {
      return;
    }
    String curve = CURVES.get(name);
    if (curve == null) {
      throw config.error(
          Settings.CLIENT_TLS_ECDHCURVE,
          "expected auto, or one of " + new TreeSet<>(CURVES.keySet()));
    }
    if (!OpenSsl.isAvailable() || new Ciphers(config, Side.CLIENT).needJdk()) {
      throw config.error(
          Settings.CLIENT_TLS_ECDHCURVE,
          "a curve can be chosen only on BoringSSL, and not together with client_tls13_ciphers; use auto");
    }
    builder.option(OpenSslContextOption.GROUPS, new String[] {curve});
  }

  /** Whether a client that began with TLS has said that it speaks PostgreSQL's protocol. */
  public static boolean agreedOnPostgres(SslHandler handler) {
    return Contexts.agreedOnPostgres(handler);
  }

  /** What SCRAM logins over this TLS can be bound to, if anything. */
  public @Nullable ChannelBinding binding() {
    return binding;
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
