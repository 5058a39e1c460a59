package dev.havuz.server.admin;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;

/** Why a console command was not carried out. */
public final class CommandError extends RuntimeException {
  private final String sqlState;

  public CommandError(String sqlState, String message) {
    super(message, null, false, false);
    this.sqlState = sqlState;
  }

  static CommandError syntax(String message) {
    return new CommandError(SqlState.SYNTAX_ERROR, message);
  }

  ErrorResponse toError() {
    return ErrorResponse.error(sqlState, String.valueOf(getMessage()));
  }
}
