package dev.havuz.pgwire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * A view of one message in a buffer, pointed at each message in turn. It is valid until the buffer
 * changes, and owns nothing.
 *
 * <p>A message can be looked at once it is whole, or once its first {@link #VIEW_LIMIT} bytes are
 * in; the rest of a longer one is for streaming.
 */
public final class Frame {
  public static final int HEADER_SIZE = 5;
  public static final int VIEW_LIMIT = 1 << 20;

  /** PostgreSQL's own limit on a message is just under this. */
  private static final int MAX_LENGTH = 1 << 30;

  private final BodyReader reader = new BodyReader();
  private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
  private int index;
  private byte type;
  private int size;
  private int present;

  /**
   * Points at the message that starts at {@code index}.
   *
   * @return false if its header is not complete yet
   * @throws ProtocolException if its length is impossible
   */
  public boolean pointAt(ByteBuf buffer, int index) {
    int readable = buffer.writerIndex() - index;
    if (readable < HEADER_SIZE) {
      return false;
    }
    int length = buffer.getInt(index + 1);
    if (length < Integer.BYTES || length > MAX_LENGTH) {
      throw new ProtocolException("invalid message length");
    }
    this.buffer = buffer;
    this.index = index;
    type = buffer.getByte(index);
    size = length + 1;
    present = Math.min(size, readable);
    return true;
  }

  public byte type() {
    return type;
  }

  /** The size of the message with its header. */
  public int size() {
    return size;
  }

  /** How many of its bytes are in the buffer. */
  public int present() {
    return present;
  }

  /** Whether it is too long to be looked at as a whole, however many of its bytes are in. */
  public boolean isOversized() {
    return size > VIEW_LIMIT;
  }

  public boolean isViewable() {
    return present >= Math.min(size, VIEW_LIMIT);
  }

  /** Starts reading the body. The reader is shared: a second call starts it over. */
  public BodyReader body() {
    return reader.over(buffer, index + HEADER_SIZE, index + present);
  }

  /** Copies the bytes that are in the buffer, header included. */
  public void copyTo(ByteBuf out) {
    out.writeBytes(buffer, index, present);
  }
}
