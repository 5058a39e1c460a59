package dev.havuz.server.session;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.backend.OwnNames;

/**
 * Statements that take the place of a client's where that cannot be had. They have its parameters,
 * so the server still finds every other fault of the client's message first, as it would directly.
 */
final class StandIn {
  /** Parses even in a failed transaction, and takes no snapshot. */
  static final String EMPTY = "";

  private static final String MARK = OwnNames.PREFIX + "result_changed";

  /** Fails when it is planned, which is where PostgreSQL notices that a result has changed. */
  static final String STALE = "SELECT '" + MARK + "'::pg_catalog.text::pg_catalog.int4";

  static final ErrorResponse RESULT_CHANGED =
      ErrorResponse.error(SqlState.FEATURE_NOT_SUPPORTED, "cached plan must not change result type")
          .withRoutine("RevalidateCachedQuery");

  private StandIn() {}

  static boolean isErrorOfStale(ErrorResponse error) {
    return error.message().contains(MARK);
  }
}
