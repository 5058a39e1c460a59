package dev.havuz.server.config;

import dev.havuz.server.auth.AuthMethod;
import dev.havuz.server.auth.Directory;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a client must do to log in.
 *
 * @param map for the names in a certificate, or a peer's; without one they must be the user's
 * @param directory for LDAP and PAM
 */
public record AuthRule(
    AuthMethod method,
    Certificate certificate,
    @Nullable IdentMap map,
    @Nullable Directory directory) {

  /** What is demanded of a client's certificate. */
  public enum Certificate {
    NOTHING,
    TRUSTED,
    /** Trusted, and made out to the user. */
    NAMED
  }

  /** Whether one of these names, which the system or an authority vouches for, may be the user. */
  public boolean allows(Set<String> identities, String user) {
    return map == null ? identities.contains(user) : map.allows(identities, user);
  }
}
