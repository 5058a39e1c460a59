package dev.havuz.server.session;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.Reply;
import org.jspecify.annotations.Nullable;

/**
 * Takes the answers to what Havuz sends ahead of a client's first request on a backend. An error
 * among them, even a dying server's last word, proves that the request has not run.
 */
final class Guard {
  /** The parts of what is sent ahead, which fail for different reasons. */
  enum Stage {
    /** The fault is the backend's; so is any failure that is FATAL or a cancel. */
    SCRUB,
    /** The server refuses one of the client's settings, as any of its backends would. */
    SETTINGS,
    DEFERRED
  }

  private boolean passed;
  private @Nullable ErrorResponse error;
  private Stage failed = Stage.SCRUB;

  Reply during(Stage stage) {
    return new Reply() {
      @Override
      public boolean accept(Frame message) {
        if (message.type() == BackendMessage.ERROR_RESPONSE && error == null) {
          error = ErrorResponse.read(message.body());
          failed =
              error.isFatal() || error.sqlState().equals(SqlState.QUERY_CANCELED)
                  ? Stage.SCRUB
                  : stage;
        }
        return false;
      }
    };
  }

  /** Closes the guard. It has passed once all that is owed now has been answered without error. */
  void end(Backend backend) {
    if (backend.ledger().owesNothing()) {
      backend.sender().marker(during(Stage.SCRUB));
    }
    backend
        .sender()
        .mark(
            new Reply() {
              @Override
              public void settled(Outcome outcome) {
                passed = outcome == Outcome.DONE && error == null;
              }
            });
  }

  boolean hasPassed() {
    return passed;
  }

  @Nullable ErrorResponse error() {
    return error;
  }

  Stage failedStage() {
    return failed;
  }
}
