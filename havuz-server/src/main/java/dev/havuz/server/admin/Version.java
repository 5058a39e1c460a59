package dev.havuz.server.admin;

import java.util.Objects;

/** How Havuz names itself. */
public final class Version {
  /** The release whose console Havuz follows. Tools choose their columns by it. */
  static final String PGBOUNCER = "1.25.2";

  /** The answer to SHOW VERSION. */
  public static final String FULL = "PgBouncer " + PGBOUNCER + " (Havuz " + own() + ")";

  private Version() {}

  private static String own() {
    return Objects.requireNonNullElse(
        Version.class.getPackage().getImplementationVersion(), "unpackaged");
  }
}
