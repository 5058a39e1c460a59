package dev.havuz.server.session;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.server.net.Outbox;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to SQL that may signal a client. The server warns of a pid that it does not know, and
 * that warning proves both the call and its argument.
 */
final class Signalling extends Relayed {
  private final Session session;
  private final String sql;
  private boolean delivered;

  Signalling(Lease lease, String sql) {
    super(lease);
    this.session = lease.session();
    this.sql = sql;
  }

  @Override
  public @Nullable Outbox destination() {
    return delivered ? null : super.destination();
  }

  @Override
  boolean passes(Frame message) {
    Outbox out = super.destination();
    if (message.type() == BackendMessage.NOTICE_RESPONSE) {
      Signal signal = Signal.ofWarning(ErrorResponse.read(message.body()), sql);
      boolean sent = signal != null && signal.send(session);
      delivered = sent && Signal.isPlainCall(sql);
      return !sent;
    }
    if (delivered && out != null && message.type() == BackendMessage.DATA_ROW) {
      delivered = false;
      BackendMessage.dataRow(
          out.buffer(), List.of("f".equals(message.body().values().get(0)) ? "t" : "\1"));
      return false;
    }
    return true;
  }
}
