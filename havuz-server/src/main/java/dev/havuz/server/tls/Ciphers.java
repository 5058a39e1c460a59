package dev.havuz.server.tls;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.TlsSettings;
import io.netty.handler.ssl.CipherSuiteConverter;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import io.netty.internal.tcnative.SSL;
import io.netty.internal.tcnative.SSLContext;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Applies the settings that choose cipher suites. */
record Ciphers(Config config, TlsSettings.Side side) {
  private static final List<String> TLS13 =
      List.of("TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256", "TLS_AES_128_GCM_SHA256");
  private static final Pattern DEFAULT = Pattern.compile("(?i)|default|secure|normal|fast");

  /** BoringSSL does not know this word, and would skip it. */
  private static final Pattern WITHOUT_CBC = Pattern.compile("[!-]CBC\\b");

  /** What the default stands for once the suites have to be listed. */
  private static final String MODERN = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES";

  boolean areDefault() {
    return Stream.of(side.ciphers(), side.tls13Ciphers())
        .map(config::get)
        .allMatch(DEFAULT.asMatchPredicate());
  }

  /** BoringSSL always offers all the suites of TLS 1.3, so only the JDK can keep to some. */
  boolean needJdk() throws ConfigException {
    return !tls13().containsAll(TLS13);
  }

  void applyTo(SslContextBuilder builder) throws ConfigException {
    String text = config.get(side.ciphers());
    boolean isDefault = DEFAULT.matcher(text).matches();
    if (needJdk()) {
      builder.sslProvider(SslProvider.JDK);
    } else if (isDefault) {
      return;
    }
    List<String> suites = new ArrayList<>(tls13());
    suites.addAll(upToTls12(isDefault ? MODERN : text));
    builder.ciphers(suites, SupportedCipherSuiteFilter.INSTANCE);
  }

  private List<String> tls13() throws ConfigException {
    String text = config.get(side.tls13Ciphers());
    List<String> known = Stream.of(text.split("[:,\\s]+")).filter(TLS13::contains).toList();
    if (known.isEmpty() && !DEFAULT.matcher(text).matches()) {
      throw config.error(
          side.tls13Ciphers(),
          "failed to set the TLSv1.3 cipher suites; expected some of " + String.join(":", TLS13));
    }
    return known.isEmpty() ? TLS13 : known;
  }

  /** The standard names of the suites that a list in OpenSSL's syntax stands for. */
  private List<String> upToTls12(String text) throws ConfigException {
    if (!OpenSsl.isAvailable()) {
      throw config.error(
          side.ciphers(), "choosing ciphers needs BoringSSL, which does not load on this system");
    }
    boolean withoutCbc = WITHOUT_CBC.matcher(text).find();
    List<String> suites =
        Stream.of(expand(text))
            .map(name -> CipherSuiteConverter.toJava(name, "TLS"))
            .filter(suite -> suite != null && suite.contains("_WITH_") && !suite.contains("PSK"))
            .filter(suite -> !(withoutCbc && suite.contains("_CBC_")))
            .toList();
    if (suites.isEmpty()) {
      throw config.error(
          side.ciphers(), "no ciphers for '" + text + "'; try default, or ECDHE+AESGCM");
    }
    return suites;
  }

  /** Netty takes only names, so BoringSSL is asked directly. Gives none for a faulty list. */
  private static String[] expand(String text) {
    long context = 0;
    long connection = 0;
    try {
      context = SSLContext.make(SSL.SSL_PROTOCOL_TLSV1_2, SSL.SSL_MODE_CLIENT);
      SSLContext.setCipherSuite(context, text, false);
      connection = SSL.newSSL(context, false);
      return SSL.getCiphers(connection);
    } catch (Exception faulty) {
      return new String[0];
    } finally {
      if (connection != 0) {
        SSL.freeSSL(connection);
      }
      if (context != 0) {
        SSLContext.free(context);
      }
    }
  }
}
