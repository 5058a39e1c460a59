package dev.havuz.server.admin;

import dev.havuz.server.config.Config;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What the console and signals can make the process do. Safe for any thread. */
public interface Control {
  /** How much a shutdown waits for. */
  enum Shutdown {
    WAIT_FOR_CLIENTS,
    WAIT_FOR_SERVERS,
    IMMEDIATE
  }

  Config config();

  /** The port that clients connect to. */
  int port();

  /** Reads the configuration again. If that fails, the old one stays. */
  CompletableFuture<?> reload();

  /**
   * Stops lending backends, and completes once all are closed.
   *
   * @param database null for all
   */
  CompletableFuture<?> pause(@Nullable String database);

  CompletableFuture<?> resume(@Nullable String database);

  /** Whether all databases are paused at once. */
  boolean isPaused();

  void shutdown(Shutdown how);

  boolean isShuttingDown();
}
