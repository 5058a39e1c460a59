package dev.havuz.server.auth;

import org.jspecify.annotations.Nullable;

/**
 * What a client's login has given Havuz to log in to a server with.
 *
 * @param secret from {@code auth_query}, or the password that LDAP or PAM has accepted
 * @param keys from a proof against a stored SCRAM secret
 */
public record Credentials(@Nullable Secret secret, @Nullable ScramKeys keys) {
  public static final Credentials NONE = new Credentials(null, null);

  /** These, with the earlier keys if they have none: a login by certificate brings no keys. */
  public Credentials replacing(Credentials earlier) {
    return keys == null ? new Credentials(secret, earlier.keys) : this;
  }

  /** The secret to log in with. A configured password serves every method, so it goes first. */
  public @Nullable Secret secretBeside(@Nullable Secret configured) {
    boolean isPassword = configured instanceof Secret.Plain && !configured.equals(Secret.NONE);
    return isPassword || secret == null ? configured : secret;
  }
}
