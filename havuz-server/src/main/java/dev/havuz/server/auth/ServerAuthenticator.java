package dev.havuz.server.auth;

import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/** Logs in to servers. Thread-safe. Keep one for the process, since it caches derived keys. */
public final class ServerAuthenticator {
  private final SecureRandom random;
  private final ScramKeyCache cache = new ScramKeyCache();

  public ServerAuthenticator(SecureRandom random) {
    this.random = random;
  }

  /**
   * Starts a login; the first step has no reply.
   *
   * @param passThrough keys from the login of a client as this user; a plain password goes first
   */
  public ServerStep.Waiting begin(
      String user, @Nullable Secret secret, @Nullable ScramKeys passThrough) {
    boolean empty = secret instanceof Secret.Plain plain && plain.password().isEmpty();
    ServerLogin login = new ServerLogin(user, empty ? null : secret, passThrough, cache, random);
    return new ServerStep.Waiting(null, login::onFirstRequest);
  }
}
