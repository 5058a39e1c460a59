package dev.havuz.server.auth;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a client's login stands. Each step leads only to its legal successors:
 *
 * <pre>
 * begin --> Challenge --> Expensive --> Accepted | Refused
 *             ^   |
 *             +---+         (any step but the last may be left out)
 * </pre>
 */
public sealed interface ClientStep {

  /** An Authentication message for the client: its code, and the bytes after the code. */
  @SuppressWarnings("ArrayRecordComponent") // Written out once, never compared.
  record Request(int code, byte[] payload) {}

  /** Send the request, and pass the client's answer to {@link #answer}. */
  final class Challenge implements ClientStep {
    interface Continuation {
      ClientStep apply(byte[] body) throws MalformedMessage;
    }

    private final Request request;
    private final Continuation next;

    Challenge(int code, byte[] payload, Continuation next) {
      this.request = new Request(code, payload);
      this.next = next;
    }

    public Request request() {
      return request;
    }

    /** Takes the body of a {@code p} message, without type and length. Cheap, and never throws. */
    public ClientStep answer(byte[] body) {
      try {
        return next.apply(body);
      } catch (MalformedMessage e) {
        String problem = String.valueOf(e.getMessage());
        return new Refused(Refused.PROTOCOL_VIOLATION, problem, problem);
      }
    }
  }

  /** The verdict needs PBKDF2: get it off the event loop. It is Accepted or Refused. */
  record Expensive(Supplier<ClientStep> work) implements ClientStep {}

  /**
   * Send {@code last}, if there is one, and then AuthenticationOk.
   *
   * @param keys for SCRAM pass-through; present if the user has a stored SCRAM secret
   */
  record Accepted(@Nullable Request last, @Nullable ScramKeys keys) implements ClientStep {}

  /**
   * Send a FATAL error with the SQLSTATE and the message.
   *
   * @param reason for the log only, since it tells an unknown user from a wrong password
   */
  record Refused(String sqlState, String message, String reason) implements ClientStep {
    static final String PROTOCOL_VIOLATION = "08P01";
    static final String INVALID_AUTHORIZATION = "28000";
    static final String INVALID_PASSWORD = "28P01";
  }
}
