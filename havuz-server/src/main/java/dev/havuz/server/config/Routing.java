package dev.havuz.server.config;

import java.util.Locale;

/** The values of {@code routing}: how an entry uses the roles of its hosts. */
public enum Routing {
  /** Everything goes to whichever host is the primary. */
  PRIMARY,
  /** Reads go to replicas as well. */
  SPLIT,
  /** The clients only read, and everything goes to replicas. */
  REPLICA;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
