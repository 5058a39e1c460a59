package dev.havuz.server.session;

import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import dev.havuz.server.session.Lease.Fate;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a client's input into messages, and streams the tails of those that are too long to hold.
 */
final class Intake {
  /** What becomes of each message. */
  interface Target {
    /** Sees a message that is whole, or of which as much is in as can be looked at. */
    Fate take(Frame message);

    /** The connection that the tail of a message that was sent goes to, if it is still there. */
    @Nullable Connection backendConnection();

    /** The unread part of an SQL text that is being sent may change a setting. */
    void unreadSqlSets();
  }

  private final Inbox in;
  private final Frame frame = new Frame();
  private int tail;
  private boolean tailSent;
  private @Nullable SqlTail sqlTail;

  Intake(Inbox in) {
    this.in = in;
  }

  /** Whether the backend has been sent only part of a message. */
  boolean isMidMessage() {
    return tail > 0 && tailSent;
  }

  /** Whether the input ends with a goodbye. A tail could look like one, which does no harm. */
  boolean endsWithTerminate() {
    int start = in.index() + in.size() - Frame.HEADER_SIZE;
    return in.size() >= Frame.HEADER_SIZE
        && in.buffer().getByte(start) == FrontendMessage.TERMINATE
        && in.buffer().getInt(start + 1) == Integer.BYTES;
  }

  /** Passes on what it can. Returns true if something is held, and false if it needs more input. */
  boolean pass(Target target, int maxPacketSize) {
    while (true) {
      if (tail > 0) {
        Connection backend = tailSent ? target.backendConnection() : null;
        if (backend != null && !backend.isWritable()) {
          return true;
        }
        passTail(target, backend);
      }
      if (tail > 0 || !in.peek(frame)) {
        return false;
      }
      FrontendMessage.checkHeader(frame);
      if (frame.size() > maxPacketSize) {
        throw new ProtocolException(
            "a message of "
                + frame.size()
                + " bytes is over max_packet_size, which is "
                + maxPacketSize);
      }
      if (frame.type() != FrontendMessage.COPY_DATA && !frame.isViewable()) {
        return false;
      }
      Fate fate = target.take(frame);
      if (fate == Fate.HELD) {
        return true;
      }
      if (fate != Fate.CONSUMED) {
        tailSent = fate == Fate.SENT;
        tail = frame.size() - frame.present();
        sqlTail = tail > 0 && tailSent ? startSqlTail() : null;
        in.consume(frame.present());
      }
    }
  }

  private @Nullable SqlTail startSqlTail() {
    if (frame.type() != FrontendMessage.QUERY && frame.type() != FrontendMessage.PARSE) {
      return null;
    }
    SqlTail started = new SqlTail();
    started.find(in.buffer(), in.index() + frame.present() - SqlTail.OVERLAP, SqlTail.OVERLAP);
    return started;
  }

  private void passTail(Target target, @Nullable Connection backend) {
    int count = Math.min(tail, in.size());
    if (sqlTail != null && sqlTail.find(in.buffer(), in.index(), count)) {
      sqlTail = null;
      target.unreadSqlSets();
    }
    tail -= count;
    if (backend == null) {
      in.consume(count);
    } else if (count > 0) {
      backend.out().transfer(in, count);
    }
  }
}
