package dev.havuz.server.session;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.backend.Reply;
import org.jspecify.annotations.Nullable;

/**
 * Takes the answers to what Havuz sends ahead of a client's first request on a backend. An error
 * among them, even a dying server's last word, proves that the request has not run.
 */
final class Guard {
  final Reply scrubbing = new Part();
  final Reply setting = new Part();

  /** For a mark behind the last message. */
  final Reply end =
      new Reply() {
        @Override
        public void settled(Outcome outcome) {
          passed = outcome == Outcome.DONE && error == null;
        }
      };

  private boolean passed;
  private @Nullable ErrorResponse error;
  private boolean settingRefused;

  boolean hasPassed() {
    return passed;
  }

  @Nullable ErrorResponse error() {
    return error;
  }

  /** Whether the server refused one of the client's settings, as any backend of its would. */
  boolean isSettingRefused() {
    return settingRefused;
  }

  private final class Part implements Reply {
    @Override
    public boolean accept(Frame message) {
      if (message.type() == BackendMessage.ERROR_RESPONSE && error == null) {
        error = ErrorResponse.read(message.body());
        settingRefused =
            this == setting
                && !error.isFatal()
                && !error.sqlState().equals(SqlState.QUERY_CANCELED);
      }
      return false;
    }
  }
}
