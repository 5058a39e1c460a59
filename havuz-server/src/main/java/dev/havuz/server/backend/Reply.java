package dev.havuz.server.backend;

import dev.havuz.pgwire.Frame;
import dev.havuz.server.net.Outbox;
import org.jspecify.annotations.Nullable;

/**
 * Whose an answer is, and what depends on it. The methods run while input is being read, and must
 * not add to the ledger.
 */
public interface Reply {
  /** For an answer that nobody wants. */
  Reply IGNORED = new Reply() {};

  /** For a mark: runs {@code then} unless an error before it has it skipped. */
  static Reply onSuccess(Runnable then) {
    return new Reply() {
      @Override
      public void settled(Outcome outcome) {
        if (outcome == Outcome.DONE) {
          then.run();
        }
      }
    };
  }

  /** How a request ended. */
  enum Outcome {
    DONE,
    FAILED,
    /** The server never ran it, or its answer will never be read. */
    SKIPPED
  }

  /** Where the answer goes, if anywhere. Rows go there without passing {@link #accept}. */
  default @Nullable Outbox destination() {
    return null;
  }

  /** Looks at a message of the answer, and says whether to copy it to the destination. */
  default boolean accept(Frame message) {
    return true;
  }

  /** Takes the ReadyForQuery, which is never copied. */
  default void ready(byte transactionStatus) {}

  /** Called once, after the last message. A Query is done even if a statement in it failed. */
  default void settled(Outcome outcome) {}
}
