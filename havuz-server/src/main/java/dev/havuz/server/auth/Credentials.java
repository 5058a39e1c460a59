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

  /**
   * These, with what they lack taken from the earlier ones. A login by certificate brings neither
   * keys nor a password, and the pool's other clients still need theirs.
   */
  public Credentials replacing(Credentials earlier, @Nullable Secret configured) {
    if (keys != null) {
      return this;
    }
    Secret own = secretBeside(configured);
    boolean suffices = isPassword(own) || own instanceof Secret.Md5;
    return !suffices && isPassword(earlier.secret)
        ? earlier
        : new Credentials(secret, earlier.keys);
  }

  /** The secret to log in with. A configured password serves every method, so it goes first. */
  public @Nullable Secret secretBeside(@Nullable Secret configured) {
    return isPassword(configured) || secret == null ? configured : secret;
  }

  private static boolean isPassword(@Nullable Secret secret) {
    return secret instanceof Secret.Plain && !secret.equals(Secret.NONE);
  }
}
