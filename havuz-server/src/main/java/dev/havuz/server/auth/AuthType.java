package dev.havuz.server.auth;

import org.jspecify.annotations.Nullable;

/** How clients prove who they are. */
public enum AuthType {
  ANY("any", AuthMethod.ANY),
  TRUST("trust", AuthMethod.TRUST),
  PLAIN("plain", AuthMethod.PLAIN),
  MD5("md5", AuthMethod.MD5),
  SCRAM_SHA_256("scram-sha-256", AuthMethod.SCRAM_SHA_256),
  CERT("cert", AuthMethod.CERT),
  HBA("hba", null),
  LDAP("ldap", AuthMethod.LDAP),
  PAM("pam", AuthMethod.PAM);

  private final String keyword;
  private final @Nullable AuthMethod method;

  AuthType(String keyword, @Nullable AuthMethod method) {
    this.keyword = keyword;
    this.method = method;
  }

  /** The method for every client, or null if the HBA file picks one for each. */
  public @Nullable AuthMethod method() {
    return method;
  }

  /** The value of {@code auth_type}. */
  @Override
  public String toString() {
    return keyword;
  }
}
