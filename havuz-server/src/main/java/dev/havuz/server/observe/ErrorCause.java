package dev.havuz.server.observe;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import java.util.List;
import java.util.Locale;

/** Why Havuz ended a client with an error. There are few, so that they can be labels. */
public enum ErrorCause {
  QUERY_WAIT_TIMEOUT("query_wait_timeout"),
  QUERY_TIMEOUT("query_timeout", "query timeout"),
  IDLE_TRANSACTION_TIMEOUT("idle transaction timeout"),
  TRANSACTION_TIMEOUT("transaction timeout"),
  CLIENT_IDLE_TIMEOUT("client_idle_timeout"),
  CLIENT_LOGIN_TIMEOUT("client_login_timeout"),
  CONNECTION_LIMIT,
  AUTHENTICATION("SSL required", "no such user", "SASL authentication failed"),
  UNKNOWN_DATABASE,
  SERVER_CONNECTION("server login has been failing", "server conn crashed"),
  ADMINISTRATOR("pooler is shutting down", "server shutting down"),
  PROTOCOL,
  OTHER;

  /** PgBouncer gives most of its errors one SQLSTATE, so only their words tell them apart. */
  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> openings;

  ErrorCause(String... openings) {
    this.openings = List.of(openings);
  }

  public static ErrorCause of(ErrorResponse error) {
    for (ErrorCause cause : values()) {
      if (cause.openings.stream().anyMatch(error.message()::startsWith)) {
        return cause;
      }
    }
    String state = error.sqlState();
    return switch (state) {
      case SqlState.TOO_MANY_CONNECTIONS -> CONNECTION_LIMIT;
      case SqlState.INVALID_PASSWORD, SqlState.INVALID_AUTHORIZATION_SPECIFICATION ->
          AUTHENTICATION;
      case SqlState.INVALID_CATALOG_NAME -> UNKNOWN_DATABASE;
      case SqlState.ADMIN_SHUTDOWN -> ADMINISTRATOR;
      case SqlState.PROTOCOL_VIOLATION -> PROTOCOL;
      default -> state.startsWith("08") ? SERVER_CONNECTION : OTHER;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
