package dev.havuz.server;

import dev.havuz.server.config.Config;

/** What the process around a pooler hears of it, on the control thread. */
public interface Supervisor {
  /** A reload has begun. {@link #ready} follows, whether or not it works. */
  default void reloading() {}

  /** A reload or a SET has put this in force. */
  default void configured(Config config) {}

  default void ready() {}

  /** A statistics period has ended. */
  default void status(String summary) {}

  default void stopping() {}
}
