package dev.havuz.server.auth;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a login to a server stands. Each step leads only to its legal successors:
 *
 * <pre>
 * begin --> Waiting --> Done | Failed
 *            ^  |
 *            +--+  (through Expensive, the first time that a salt is seen)
 * </pre>
 */
public sealed interface ServerStep {

  /** Send the reply, if there is one, and pass the next Authentication message to {@link #on}. */
  final class Waiting implements ServerStep {
    interface Continuation {
      ServerStep apply(int code, byte[] payload) throws MalformedMessage;
    }

    private final byte @Nullable [] reply;
    private final Continuation next;

    Waiting(byte @Nullable [] reply, Continuation next) {
      this.reply = reply;
      this.next = next;
    }

    /** The body of a {@code p} message, without type and length. */
    public byte @Nullable [] reply() {
      return reply;
    }

    /** Takes a message's code, AuthenticationOk too, and the rest. Cheap, and never throws. */
    public ServerStep on(int code, byte[] payload) {
      try {
        return next.apply(code, payload);
      } catch (MalformedMessage e) {
        return new Failed("bad authentication request from the server: " + e.getMessage());
      }
    }
  }

  /** The next step needs PBKDF2: get it off the event loop. */
  record Expensive(Supplier<ServerStep> work) implements ServerStep {}

  /** The server sent AuthenticationOk, after its own proof if it had to give one. */
  record Done() implements ServerStep {}

  /** Close the connection. The reason holds no secret. */
  record Failed(String reason) implements ServerStep {}
}
