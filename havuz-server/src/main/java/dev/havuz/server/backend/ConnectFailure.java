package dev.havuz.server.backend;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import java.util.Set;

/** Why no connection to a server could be made, in a form that a client can be given. */
final class ConnectFailure extends Exception {
  /** Connection exceptions, insufficient resources, and a server that starts or stops. */
  private static final Set<String> PASSING_CLASSES = Set.of("08", "53", "57");

  private final transient ErrorResponse error;

  private final String reason;

  /** The server has refused. */
  ConnectFailure(ErrorResponse error) {
    this("server login failed: FATAL " + error.message(), error, error.message());
  }

  private ConnectFailure(String message, ErrorResponse error, String reason) {
    super(message, null, false, false);
    this.error = error.asFatal();
    this.reason = reason;
  }

  static ConnectFailure outage(String cause) {
    return outage(cause, "connect failed");
  }

  /** The server could not be reached. */
  static ConnectFailure outage(String cause, String reason) {
    return of(SqlState.CONNECTION_FAILURE, "could not connect to the server: " + cause, reason);
  }

  /** The server was reached, and trying again will not help. */
  static ConnectFailure rejected(String cause) {
    return of(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "server login failed: " + cause, cause);
  }

  private static ConnectFailure of(String sqlState, String message, String reason) {
    return new ConnectFailure(message, ErrorResponse.fatal(sqlState, message), reason);
  }

  /** PgBouncer's words for it, in the line that logs the disconnection. */
  String reason() {
    return reason;
  }

  ErrorResponse error() {
    return error;
  }

  boolean isOutage() {
    return PASSING_CLASSES.stream().anyMatch(error.sqlState()::startsWith);
  }
}
