package dev.havuz.server.config;

import dev.havuz.server.auth.ChannelBinding;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The TLS settings towards servers. Compares by value.
 *
 * @param protocols as {@code SSLEngine} names them
 */
public record TlsSettings(
    SslMode mode,
    Optional<Path> keyFile,
    Optional<Path> certFile,
    Optional<Path> caFile,
    List<String> protocols,
    String ciphers,
    String tls13Ciphers,
    boolean direct,
    ChannelBinding.Mode channelBinding) {

  static TlsSettings read(Values values) {
    Side side = Side.SERVER;
    return new TlsSettings(
        values.get(side.mode),
        values.get(side.keyFile),
        values.get(side.certFile),
        values.get(side.caFile),
        values.get(side.protocols),
        values.get(side.ciphers),
        values.get(side.tls13Ciphers),
        values.get(Settings.SERVER_TLS_DIRECT),
        values.get(Settings.SERVER_CHANNEL_BINDING));
  }

  /** The settings that both sides have. */
  public record Side(
      Setting<SslMode> mode,
      Setting<Optional<Path>> keyFile,
      Setting<Optional<Path>> certFile,
      Setting<Optional<Path>> caFile,
      Setting<List<String>> protocols,
      Setting<String> ciphers,
      Setting<String> tls13Ciphers) {

    public static final Side CLIENT =
        new Side(
            Settings.CLIENT_TLS_SSLMODE,
            Settings.CLIENT_TLS_KEY_FILE,
            Settings.CLIENT_TLS_CERT_FILE,
            Settings.CLIENT_TLS_CA_FILE,
            Settings.CLIENT_TLS_PROTOCOLS,
            Settings.CLIENT_TLS_CIPHERS,
            Settings.CLIENT_TLS13_CIPHERS);

    public static final Side SERVER =
        new Side(
            Settings.SERVER_TLS_SSLMODE,
            Settings.SERVER_TLS_KEY_FILE,
            Settings.SERVER_TLS_CERT_FILE,
            Settings.SERVER_TLS_CA_FILE,
            Settings.SERVER_TLS_PROTOCOLS,
            Settings.SERVER_TLS_CIPHERS,
            Settings.SERVER_TLS13_CIPHERS);
  }
}
