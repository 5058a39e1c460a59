package dev.havuz.server.auth;

/** How one client proves who it is. {@code auth_type} or a line of the HBA file picks it. */
public enum AuthMethod {
  ANY("any"),
  TRUST("trust"),
  PLAIN("password"),
  MD5("md5"),
  SCRAM_SHA_256("scram-sha-256"),
  CERT("cert"),
  PEER("peer"),
  LDAP("ldap"),
  PAM("pam"),
  REJECT("reject");

  private final String keyword;

  AuthMethod(String keyword) {
    this.keyword = keyword;
  }

  /** Whether it admits only users whom {@code auth_file} or {@code auth_query} knows. */
  public boolean needsAccount() {
    return switch (this) {
      case TRUST, PLAIN, MD5, SCRAM_SHA_256, CERT, PEER -> true;
      case ANY, LDAP, PAM, REJECT -> false;
    };
  }

  /** The word in an HBA file. */
  @Override
  public String toString() {
    return keyword;
  }
}
