package dev.havuz.server.auth;

import org.jspecify.annotations.Nullable;

/** Another system that checks passwords. Thread-safe. */
public interface Directory {
  /**
   * Asks it, which blocks.
   *
   * @param password not empty
   * @param host where the client is
   * @return why it does not accept the password, or null if it does
   */
  @Nullable String refusal(String user, byte[] password, String host);
}
