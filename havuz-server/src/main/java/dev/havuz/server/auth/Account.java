package dev.havuz.server.auth;

import dev.havuz.server.auth.ClientStep.Refused;
import org.jspecify.annotations.Nullable;

/**
 * Who a client claims to be.
 *
 * @param secret null for an unknown user
 * @param salt that of a SCRAM secret, else one made up for the name
 */
record Account(String user, @Nullable Secret secret, ScramSalt salt) {
  static final String WRONG_PASSWORD = "wrong password";
  static final String EMPTY_PASSWORD = "empty password";
  private static final String UNKNOWN_USER = "no such user";

  Refused refuseTrust() {
    return new Refused(Refused.INVALID_AUTHORIZATION, failed("\"trust\""), UNKNOWN_USER);
  }

  Refused refuse(String reason) {
    return new Refused(
        Refused.INVALID_PASSWORD, failed("password"), secret == null ? UNKNOWN_USER : reason);
  }

  /** Refuses after as much work as it takes to find a wrong password that is not cached. */
  ClientStep refuseSlowly(String reason) {
    return new ClientStep.Expensive(
        () -> {
          ScramKeys.derive(WRONG_PASSWORD, salt);
          return refuse(reason);
        });
  }

  private String failed(String method) {
    return method + " authentication failed for user \"" + user + "\"";
  }
}
