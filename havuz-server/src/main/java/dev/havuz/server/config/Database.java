package dev.havuz.server.config;

import org.jspecify.annotations.Nullable;

/** A database that clients can ask for. Immutable; compare {@link #target()}s across reloads. */
public final class Database {
  /** The name of the admin console, which no entry may take. */
  public static final String CONSOLE = "pgbouncer";

  /** The name of the entry for all that have none. */
  public static final String FALLBACK = "*";

  private final String name;
  private final @Nullable String host;
  private final HostBalancing balancing;
  private final boolean fromFallback;
  private final ServerTarget target;
  private final Values overrides;

  Database(
      String name,
      @Nullable String host,
      HostBalancing balancing,
      boolean fromFallback,
      ServerTarget target,
      Values overrides) {
    this.balancing = balancing;
    this.name = name;
    this.host = host;
    this.fromFallback = fromFallback;
    this.target = target;
    this.overrides = overrides;
  }

  /** The name that clients ask for. */
  public String name() {
    return name;
  }

  /** The host as it is written, for SHOW DATABASES. The target has the one to connect to. */
  public @Nullable String host() {
    return host;
  }

  public HostBalancing balancing() {
    return balancing;
  }

  /** Whether it has no entry of its own, and comes from {@code *}. */
  public boolean fromFallback() {
    return fromFallback;
  }

  public ServerTarget target() {
    return target;
  }

  /** The user as whom a client of this database is logged in to the server. */
  public String serverUser(String clientUser) {
    String forced = target.forcedUser();
    return forced == null ? clientUser : forced;
  }

  /** The entry's own value for a setting, or null if it has none. */
  public <T> @Nullable T override(Setting<T> setting) {
    return overrides.has(setting) ? overrides.get(setting) : null;
  }

  @Override
  public String toString() {
    return name;
  }
}
