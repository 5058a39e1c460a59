package dev.havuz.server.admin;

import dev.havuz.server.config.Config;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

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

  Maintenance maintenance();

  /** Reads the configuration again. If that fails, the old one stays. */
  CompletableFuture<?> reload();

  /** Changes one setting, until the next reload. The result says what of it is not yet in force. */
  CompletableFuture<Optional<String>> set(String name, String value);

  /** Completes once new clients are refused. */
  CompletableFuture<?> shutdown(Shutdown how);

  boolean isShuttingDown();

  /** Ends the process without a word to clients or servers, and without the control thread. */
  void fastExit();
}
