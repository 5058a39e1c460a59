package dev.havuz.server.auth;

/** How clients prove who they are. */
public enum AuthType {
  TRUST("trust"),
  PLAIN("plain"),
  MD5("md5"),
  SCRAM_SHA_256("scram-sha-256");

  private final String keyword;

  AuthType(String keyword) {
    this.keyword = keyword;
  }

  /** The value of {@code auth_type}. */
  @Override
  public String toString() {
    return keyword;
  }
}
