package dev.havuz.server.session;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.net.Outbox;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An answer that goes to the client. Subclasses add bookkeeping, or hold parts of it back. */
class Relayed implements Reply {
  private static final Set<String> UNDEFINED_FUNCTION_OR_TABLE = Set.of("42883", "42P01");
  private static final Set<String> SYNTAX_OR_UNDEFINED_COLUMN = Set.of("42601", "42703");

  protected final Lease lease;

  Relayed(Lease lease) {
    this.lease = lease;
  }

  @Override
  public @Nullable Outbox destination() {
    return lease.clientOut();
  }

  @Override
  public final boolean accept(Frame message) {
    if (message.type() != BackendMessage.ERROR_RESPONSE) {
      return passes(message);
    }
    ErrorResponse error = ErrorResponse.read(message.body());
    lease.errorRelayed(error);
    if (UNDEFINED_FUNCTION_OR_TABLE.contains(error.sqlState())) {
      lease.session().meter().namedNothing();
    }
    if (SYNTAX_OR_UNDEFINED_COLUMN.contains(error.sqlState())) {
      lease.session().meter().misspelled();
    }
    if (message.isOversized() && destination() != null) {
      return true;
    }
    Outbox out = lease.clientOut();
    if (out != null) {
      (StandIn.isErrorOfStale(error) ? StandIn.RESULT_CHANGED : translate(error))
          .writeTo(out.buffer());
    }
    return false;
  }

  @Override
  public void ready(byte transactionStatus) {
    lease.ready(transactionStatus);
  }

  /** Looks at a message that is no error, and says whether the client gets it. */
  boolean passes(Frame message) {
    return true;
  }

  /** The error that the client gets for the server's. */
  ErrorResponse translate(ErrorResponse error) {
    return error;
  }
}
