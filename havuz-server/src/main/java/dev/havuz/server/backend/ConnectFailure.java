package dev.havuz.server.backend;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import java.util.Set;

/** Why no connection to a server could be made, in a form that a client can be given. */
final class ConnectFailure extends Exception {
  /** Connection exceptions, insufficient resources, and a server that starts or stops. */
  private static final Set<String> PASSING_CLASSES = Set.of("08", "53", "57");

  private final transient ErrorResponse error;

  ConnectFailure(ErrorResponse error) {
    super(error.message(), null, false, false);
    this.error = error.asFatal();
  }

  /** The server could not be reached. */
  static ConnectFailure outage(String cause) {
    return new ConnectFailure(
        ErrorResponse.fatal(
            SqlState.CONNECTION_FAILURE, "could not connect to the server: " + cause));
  }

  /** The server was reached, and trying again will not help. */
  static ConnectFailure rejected(String cause) {
    return new ConnectFailure(
        ErrorResponse.fatal(
            SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "server login failed: " + cause));
  }

  ErrorResponse error() {
    return error;
  }

  boolean isOutage() {
    return PASSING_CLASSES.stream().anyMatch(error.sqlState()::startsWith);
  }
}
