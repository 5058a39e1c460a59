package dev.havuz.server.auth;

/** The codes that open the body of an Authentication message. */
final class AuthCode {
  static final int OK = 0;
  static final int CLEARTEXT_PASSWORD = 3;
  static final int MD5_PASSWORD = 5;
  static final int SASL = 10;
  static final int SASL_CONTINUE = 11;
  static final int SASL_FINAL = 12;

  private AuthCode() {}
}
