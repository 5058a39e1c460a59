package dev.havuz.server.client;

import dev.havuz.pgwire.ErrorResponse;

/** A login that cannot go on. */
final class Refusal extends Exception {
  private final String sqlState;

  Refusal(String sqlState, String message) {
    super(message, null, false, false);
    this.sqlState = sqlState;
  }

  ErrorResponse toFatal() {
    return ErrorResponse.fatal(sqlState, String.valueOf(getMessage()));
  }
}
