package dev.havuz.pgwire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the fields of a message. Running off its end throws {@link ProtocolException}. */
public final class BodyReader {
  private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
  private int index;
  private int end;

  /** Reads the bytes of {@code buffer} from {@code start} up to {@code end}. */
  public BodyReader over(ByteBuf buffer, int start, int end) {
    this.buffer = buffer;
    this.index = start;
    this.end = end;
    return this;
  }

  /** Another reader, at the same place. */
  public BodyReader copy() {
    return new BodyReader().over(buffer, index, end);
  }

  public int remaining() {
    return end - index;
  }

  public byte int8() {
    return buffer.getByte(advance(Byte.BYTES));
  }

  public int uint16() {
    return buffer.getUnsignedShort(advance(Short.BYTES));
  }

  public int int32() {
    return buffer.getInt(advance(Integer.BYTES));
  }

  public byte[] bytes(int count) {
    int start = advance(count);
    byte[] bytes = new byte[count];
    buffer.getBytes(start, bytes);
    return bytes;
  }

  public byte[] rest() {
    return bytes(remaining());
  }

  public void skip(int count) {
    advance(count);
  }

  /** Whether a terminated string comes next. */
  public boolean hasString() {
    return buffer.indexOf(index, end, (byte) 0) >= 0;
  }

  /** A terminated string, without its terminator. */
  public byte[] stringBytes() {
    byte[] bytes = bytes(stringLength());
    index++;
    return bytes;
  }

  public String wireString() {
    if (index < end && buffer.getByte(index) == 0) {
      index++;
      return "";
    }
    return new String(stringBytes(), ISO_8859_1);
  }

  /** A value with its length in front, as in Bind and DataRow, as a wire string. */
  public @Nullable String value() {
    int length = int32();
    return length == -1 ? null : new String(bytes(length), ISO_8859_1);
  }

  /** The values of a DataRow, as wire strings. */
  public List<@Nullable String> values() {
    List<@Nullable String> values = new ArrayList<>();
    for (int count = uint16(); count > 0; count--) {
      values.add(value());
    }
    return values;
  }

  /** Copies what is left, without consuming it. */
  public void copyRestTo(ByteBuf out) {
    out.writeBytes(buffer, index, remaining());
  }

  private int stringLength() {
    int terminator = buffer.indexOf(index, end, (byte) 0);
    if (terminator < 0) {
      throw new ProtocolException("invalid string in message");
    }
    return terminator - index;
  }

  private int advance(int count) {
    if (count < 0 || count > remaining()) {
      throw new ProtocolException("insufficient data left in message");
    }
    index += count;
    return index - count;
  }
}
