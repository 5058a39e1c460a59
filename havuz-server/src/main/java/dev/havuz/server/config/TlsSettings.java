package dev.havuz.server.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The TLS settings of one side. Compares by value.
 *
 * @param protocols as {@code SSLEngine} names them
 */
public record TlsSettings(
    SslMode mode,
    Optional<Path> keyFile,
    Optional<Path> certFile,
    Optional<Path> caFile,
    List<String> protocols) {

  /** The five settings that both sides have. */
  public record Side(
      Setting<SslMode> mode,
      Setting<Optional<Path>> keyFile,
      Setting<Optional<Path>> certFile,
      Setting<Optional<Path>> caFile,
      Setting<List<String>> protocols) {

    public static final Side CLIENT =
        new Side(
            Settings.CLIENT_TLS_SSLMODE,
            Settings.CLIENT_TLS_KEY_FILE,
            Settings.CLIENT_TLS_CERT_FILE,
            Settings.CLIENT_TLS_CA_FILE,
            Settings.CLIENT_TLS_PROTOCOLS);

    public static final Side SERVER =
        new Side(
            Settings.SERVER_TLS_SSLMODE,
            Settings.SERVER_TLS_KEY_FILE,
            Settings.SERVER_TLS_CERT_FILE,
            Settings.SERVER_TLS_CA_FILE,
            Settings.SERVER_TLS_PROTOCOLS);

    TlsSettings read(Values values) {
      return new TlsSettings(
          values.get(mode),
          values.get(keyFile),
          values.get(certFile),
          values.get(caFile),
          values.get(protocols));
    }
  }
}
