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
   * @param binding null without TLS
   */
  public ServerStep.Waiting begin(
      String user,
      @Nullable Secret secret,
      @Nullable ScramKeys passThrough,
      ChannelBinding.Mode mode,
      @Nullable ChannelBinding binding) {
    ServerLogin login =
        new ServerLogin(
            user,
            Secret.NONE.equals(secret) ? null : secret,
            passThrough,
            mode == ChannelBinding.Mode.REQUIRE,
            mode == ChannelBinding.Mode.DISABLE ? null : binding,
            cache,
            random);
    return new ServerStep.Waiting(null, login::onFirstRequest);
  }
}
