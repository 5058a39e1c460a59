package dev.havuz.server.backend;

import dev.havuz.pgwire.sql.SqlText;
import dev.havuz.server.catalog.Footprint;
import java.util.Set;

/** A value for a setting, in the server's encoding. */
public record Assignment(String name, String value) {
  /** SET would take the whole of one of these lists for a single name. */
  private static final Set<String> QUOTED_LISTS =
      Set.of(
          "search_path",
          "temp_tablespaces",
          "session_preload_libraries",
          "local_preload_libraries");

  /** SQL that makes it: a SET where that will do, as it is cheaper and takes no snapshot. */
  public String toSql(boolean local) {
    String literal = SqlText.literal(value);
    return QUOTED_LISTS.contains(name) || !SqlText.isAscii(name)
        ? "SELECT pg_catalog.set_config("
            + SqlText.literal(name)
            + ", "
            + literal
            + ", "
            + local
            + ")"
        : (local ? "SET LOCAL " : "SET ") + SqlText.identifier(name) + " = " + literal;
  }

  /** Whether many clients are likely to have this very value. */
  boolean isCommon() {
    return !Footprint.isCustom(name) && !QUOTED_LISTS.contains(name);
  }
}
