package dev.havuz.server.tls;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.TlsSettings;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;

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

  /** Has BoringSSL work out a list in OpenSSL's syntax, and gives the standard names. */
  private List<String> upToTls12(String text) throws ConfigException {
    if (!OpenSsl.isAvailable()) {
      throw config.error(
          side.ciphers(), "choosing ciphers needs BoringSSL, which does not load on this system");
    }
    List<String> suites;
    try {
      SSLEngine probe =
          SslContextBuilder.forClient()
              .trustManager(InsecureTrustManagerFactory.INSTANCE)
              .ciphers(List.of(text))
              .build()
              .newEngine(ByteBufAllocator.DEFAULT);
      boolean withoutCbc = WITHOUT_CBC.matcher(text).find();
      suites =
          Stream.of(probe.getEnabledCipherSuites())
              .filter(suite -> suite.contains("_WITH_") && !suite.contains("PSK"))
              .filter(suite -> !(withoutCbc && suite.contains("_CBC_")))
              .toList();
      ReferenceCountUtil.release(probe);
    } catch (SSLException | IllegalArgumentException e) {
      throw noCiphers(text);
    }
    if (suites.isEmpty()) {
      throw noCiphers(text);
    }
    return suites;
  }

  private ConfigException noCiphers(String text) {
    return config.error(
        side.ciphers(),
        "no ciphers for '" + text + "'; try default, or ECDHE+AESGCM:ECDHE+CHACHA20");
  }
}
