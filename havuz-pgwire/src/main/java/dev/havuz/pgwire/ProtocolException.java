package dev.havuz.pgwire;

/** The peer sent something that the protocol does not allow. */
public final class ProtocolException extends RuntimeException {
  public ProtocolException(String message) {
    // No stack trace: a peer can cause these at will, and the message says it all.
    super(message, null, false, false);
  }

  public ErrorResponse toFatal() {
    return ErrorResponse.fatal(SqlState.PROTOCOL_VIOLATION, String.valueOf(getMessage()));
  }
}
