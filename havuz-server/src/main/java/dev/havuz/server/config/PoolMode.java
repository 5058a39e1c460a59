package dev.havuz.server.config;

import java.util.Locale;

/** When a client gives its server connection back. */
public enum PoolMode {
  SESSION,
  TRANSACTION,
  STATEMENT;

  /** The value of {@code pool_mode}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
