package dev.havuz.server.replication;

import dev.havuz.pgwire.Frame;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;

/** One direction of a {@link Tunnel}. It reads of each message only where it ends. */
final class Pipe {
  private final Connection from;
  private final Connection to;
  private final Frame frame = new Frame();
  private int rest;
  private byte lastType;

  Pipe(Connection from, Connection to) {
    this.from = from;
    this.to = to;
  }

  /** Passes on what has come, reads more only while it is taken, and returns the bytes sent. */
  long pump() {
    Inbox in = from.in();
    while (in.size() > 0 && (rest > 0 || in.peek(frame))) {
      if (rest == 0) {
        rest = frame.size();
        lastType = frame.type();
      }
      int count = Math.min(rest, in.size());
      rest -= count;
      to.out().transfer(in, count);
    }
    long sent = to.out().flush();
    from.read(to.isWritable());
    return sent;
  }

  boolean isMidMessage() {
    return rest > 0;
  }

  boolean endsWith(byte type) {
    return rest == 0 && lastType == type;
  }
}
