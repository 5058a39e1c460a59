package dev.havuz.server.backend;

import java.security.SecureRandom;
import java.util.HexFormat;

/**
 * The names of the statements and portals that Havuz makes on a backend. They share a namespace
 * with those of clients, so they start with a prefix that no client would hit upon.
 */
public final class OwnNames {
  public static final String PREFIX =
      "havuz_" + HexFormat.of().toHexDigits(new SecureRandom().nextInt()) + "_";

  /** A name that nothing ever has. */
  public static final String NOTHING = PREFIX + "none";

  /** For a statement or a portal that is closed straight after its use. */
  static final String SCRATCH = PREFIX + "scratch";

  private OwnNames() {}
}
