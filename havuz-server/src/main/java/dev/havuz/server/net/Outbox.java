package dev.havuz.server.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import org.jspecify.annotations.Nullable;

/** Gathers what is to be sent on a connection, so that it leaves in one system call. */
public final class Outbox {
  private static final int INITIAL_BYTES = 1024;

  /** From this size on, sharing the received buffer is cheaper than copying from it. */
  private static final int SHARE_BYTES = 8 * 1024;

  private final Channel channel;
  private @Nullable ByteBuf buffer;
  private boolean unflushed;
  private long total;

  Outbox(Channel channel) {
    this.channel = channel;
  }

  /** The buffer to append to. Valid until the next call of another method. */
  public ByteBuf buffer() {
    if (buffer == null) {
      buffer = channel.alloc().ioBuffer(INITIAL_BYTES);
    }
    return buffer;
  }

  /** Appends the first {@code count} bytes of {@code from}, and consumes them there. */
  public void transfer(Inbox from, int count) {
    if (count < SHARE_BYTES) {
      buffer().writeBytes(from.buffer(), from.index(), count);
    } else {
      writeBuffer();
      write(from.buffer().retainedSlice(from.index(), count));
    }
    from.consume(count);
  }

  /** Sends what was appended, and returns how many bytes that was. */
  public long flush() {
    writeBuffer();
    if (unflushed) {
      unflushed = false;
      channel.flush();
    }
    long sent = total;
    total = 0;
    return sent;
  }

  /** How much has been appended since the last flush. */
  public long unsentBytes() {
    return total + (buffer == null ? 0 : buffer.readableBytes());
  }

  /** Whether {@link #discard} would drop all that was appended since the last flush. */
  public boolean canDiscard() {
    return total == 0;
  }

  /** Drops what was appended since the last flush, as far as it can. */
  public void discard() {
    if (buffer != null) {
      buffer.release();
      buffer = null;
    }
  }

  private void writeBuffer() {
    ByteBuf full = buffer;
    if (full != null) {
      buffer = null;
      write(full);
    }
  }

  private void write(ByteBuf bytes) {
    if (!channel.isActive()) {
      bytes.release();
      return;
    }
    total += bytes.readableBytes();
    unflushed = true;
    channel.write(bytes, channel.voidPromise());
  }
}
