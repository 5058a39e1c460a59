package dev.havuz.server.config;

import java.util.Locale;

/** The values of {@code read_consistency}: what a replica must have replayed to take a read. */
public enum Consistency {
  /** All that any client of the database entry has written, and all that this one has seen. */
  DATABASE,
  /** All that this client has written or seen. */
  SESSION,
  /** Only what {@code max_replica_lag} asks for. */
  EVENTUAL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
