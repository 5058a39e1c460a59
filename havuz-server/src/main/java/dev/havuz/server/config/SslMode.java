package dev.havuz.server.config;

import java.util.Locale;

/** How much TLS a TCP connection gets, from none to the most. Unix sockets never use TLS. */
public enum SslMode {
  DISABLE,
  /** The same as {@link #PREFER}, on both sides. */
  ALLOW,
  PREFER,
  REQUIRE,
  VERIFY_CA,
  VERIFY_FULL;

  /** Whether to accept a client's SSLRequest, or to send one to a server. */
  public boolean enabled() {
    return this != DISABLE;
  }

  /** Whether to refuse a peer that does without TLS. */
  public boolean required() {
    return compareTo(REQUIRE) >= 0;
  }

  /** Whether the peer must show a certificate from a trusted authority. */
  public boolean verifiesPeer() {
    return compareTo(VERIFY_CA) >= 0;
  }

  /** The value of an {@code sslmode} setting. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
