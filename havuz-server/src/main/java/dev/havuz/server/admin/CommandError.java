package dev.havuz.server.admin;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;

/** Why a console command was not carried out. */
public final class CommandError extends RuntimeException {
  private final transient ErrorResponse response;

  /** PgBouncer gives nearly all of them this one code. */
  public CommandError(String message) {
    this(ErrorResponse.error(SqlState.PROTOCOL_VIOLATION, message));
  }

  public CommandError(ErrorResponse response) {
    super(response.message(), null, false, false);
    this.response = response;
  }

  ErrorResponse response() {
    return response;
  }
}
