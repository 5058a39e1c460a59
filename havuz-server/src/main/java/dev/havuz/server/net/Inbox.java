package dev.havuz.server.net;

import dev.havuz.pgwire.Frame;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * What a connection has received and not yet dealt with. It holds no memory while it is empty.
 *
 * <p>Between {@link #keep} and {@link #forget}, consumed bytes stay, so that a request which turns
 * out not to have run can be sent again.
 */
public final class Inbox {
  private final InputBudget budget;
  private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
  private int charged;
  private boolean keeping;
  private int kept;

  Inbox(InputBudget budget) {
    this.budget = budget;
  }

  /** The bytes, which start at {@link #index}. Valid until more are received or consumed. */
  public ByteBuf buffer() {
    return buffer;
  }

  public int index() {
    return buffer.readerIndex() + kept;
  }

  public int size() {
    return buffer.readableBytes() - kept;
  }

  /** Points {@code frame} at the first message, and says whether its header is in. */
  public boolean peek(Frame frame) {
    return frame.pointAt(buffer, index());
  }

  public void consume(int count) {
    if (keeping) {
      kept += count;
    } else if (count == buffer.readableBytes()) {
      clear();
    } else {
      buffer.skipBytes(count);
    }
  }

  public void keep() {
    keeping = true;
  }

  public int keptBytes() {
    return kept;
  }

  /** Drops the bytes that were kept, and keeps no more. */
  public void forget() {
    int count = kept;
    rewind();
    consume(count);
  }

  /** Makes the bytes that were kept unconsumed again, and keeps no more. */
  public void rewind() {
    keeping = false;
    kept = 0;
  }

  /** Whether it holds much, while there is no memory for that. */
  boolean isOverdrawn() {
    return buffer.readableBytes() > InputBudget.LARGE_BYTES && budget.isSpent();
  }

  /** Takes ownership of {@code received}. */
  void add(ByteBuf received) {
    if (!buffer.isReadable()) {
      replaceBuffer(received);
      return;
    }
    try {
      // Slices of a shared buffer may still be on their way out, so it is never written to.
      if (buffer.refCnt() > 1 || buffer.writableBytes() < received.readableBytes()) {
        int room = 2 * buffer.readableBytes() + received.readableBytes();
        replaceBuffer(received.alloc().ioBuffer(room).writeBytes(buffer));
      }
      buffer.writeBytes(received);
    } finally {
      received.release();
    }
  }

  void clear() {
    replaceBuffer(Unpooled.EMPTY_BUFFER);
    kept = 0;
  }

  private void replaceBuffer(ByteBuf next) {
    buffer.release();
    buffer = next;
    int charge = next.capacity() > InputBudget.LARGE_BYTES ? next.capacity() : 0;
    if (charge != charged) {
      budget.add(charge - charged);
      charged = charge;
    }
  }
}
