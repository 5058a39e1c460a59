package dev.havuz.server.session;

import dev.havuz.pgwire.ErrorResponse;

/**
 * The answer to a message that prepares the ground for one of the client's, which is being held. An
 * error counts as that of the client's message.
 */
class Groundwork extends Injected {
  Groundwork(Lease lease) {
    super(lease);
  }

  /** Runs {@code action} if the message succeeds. */
  static Groundwork then(Lease lease, Runnable action) {
    return new Groundwork(lease) {
      @Override
      public void settled(Outcome outcome) {
        if (outcome == Outcome.DONE) {
          action.run();
        }
      }
    };
  }

  @Override
  ErrorResponse translate(ErrorResponse error) {
    lease.groundworkFailed();
    return error;
  }
}
