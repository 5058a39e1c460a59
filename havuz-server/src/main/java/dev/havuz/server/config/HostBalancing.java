package dev.havuz.server.config;

import java.util.Locale;

/** The values of {@code load_balance_hosts}: which host of a list a new connection tries first. */
public enum HostBalancing {
  /** The one after the last that was tried first. */
  ROUND_ROBIN,
  /** The one that last took a connection. */
  DISABLE;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
