package dev.havuz.server.auth;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a client's login stands. Each step leads only to its legal successors:
 *
 * <pre>
 * begin --> Challenge --> Expensive | Blocking --> Accepted | Refused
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
        return Refused.violation(String.valueOf(e.getMessage()), "");
      }
    }
  }

  /** The verdict needs PBKDF2: get it off the event loop. It is Accepted or Refused. */
  record Expensive(Supplier<ClientStep> work) implements ClientStep {}

  /** The verdict waits for another system, which must not hold up the hashing of passwords. */
  record Blocking(Supplier<ClientStep> work) implements ClientStep {}

  /**
   * Send {@code last}, if there is one, and then AuthenticationOk.
   *
   * @param keys for SCRAM pass-through; present if the user has a stored SCRAM secret
   * @param password the one that LDAP or PAM has accepted
   */
  record Accepted(@Nullable Request last, @Nullable ScramKeys keys, @Nullable Secret password)
      implements ClientStep {
    public Accepted(@Nullable Request last, @Nullable ScramKeys keys) {
      this(last, keys, null);
    }
  }

  /**
   * Send a FATAL error with the SQLSTATE and the message.
   *
   * @param event for the log only: why the connection closes, in PgBouncer's words
   * @param reason for the log only, since it tells an unknown user from a wrong password; may be
   *     empty
   */
  record Refused(String sqlState, String message, String event, String reason)
      implements ClientStep {
    private static final String PROTOCOL_VIOLATION = "08P01";
    private static final String INVALID_AUTHORIZATION = "28000";
    static final String INVALID_PASSWORD = "28P01";

    public static Refused access(String message, String reason) {
      return new Refused(INVALID_AUTHORIZATION, message, message, reason);
    }

    public static Refused violation(String message, String reason) {
      return new Refused(PROTOCOL_VIOLATION, message, message, reason);
    }

    static Refused password(String message, String reason) {
      return new Refused(INVALID_PASSWORD, message, message, reason);
    }

    static Refused emptyPassword() {
      return password("empty password returned by client", "");
    }
  }
}
