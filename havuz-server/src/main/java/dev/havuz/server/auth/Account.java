package dev.havuz.server.auth;

import dev.havuz.server.auth.ClientStep.Refused;
import org.jspecify.annotations.Nullable;

/**
 * Who a client claims to be.
 *
 * @param secret null for an unknown user
 * @param salt that of a SCRAM secret, else one made up for the name
 */
record Account(AuthMethod method, String user, @Nullable Secret secret, ScramSalt salt) {
  static final String WRONG_PASSWORD = "password authentication failed: wrong password";
  static final String EMPTY_PASSWORD =
      "password authentication failed: the password is not set, or has expired";
  private static final String PASSWORD_FAILED = "password authentication failed";
  private static final String SASL_FAILED = "SASL authentication failed";

  Refused refuseTrust() {
    return Refused.access("\"trust\" authentication failed", unknown());
  }

  /** Under md5, only the log says that the secret is for SCRAM: an unknown user has none. */
  Refused refuse(String reason) {
    String message = method == AuthMethod.SCRAM_SHA_256 ? SASL_FAILED : PASSWORD_FAILED;
    return new Refused(
        Refused.INVALID_PASSWORD,
        message,
        method == AuthMethod.MD5 && secret instanceof Secret.Scram ? SASL_FAILED : message,
        secret == null ? unknown() : reason);
  }

  /** Refuses after as much work as it takes to find a wrong password that is not cached. */
  ClientStep refuseSlowly(String reason) {
    return new ClientStep.Expensive(
        () -> {
          ScramKeys.derive(WRONG_PASSWORD, salt);
          return refuse(reason);
        });
  }

  private String unknown() {
    return "no such user: " + user;
  }
}
