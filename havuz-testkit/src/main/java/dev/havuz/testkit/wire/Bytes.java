package dev.havuz.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Immutable bytes for the wire: a field, a message or a whole pipeline. They are produced as they
 * are written, so a huge value costs no memory.
 */
public final class Bytes {
  private static final int BLOCK_BYTES = 64 * 1024;

  private final long length;
  private final Source source;

  private interface Source {
    void writeTo(OutputStream out) throws IOException;
  }

  private Bytes(long length, Source source) {
    this.length = length;
    this.source = source;
  }

  public static Bytes of(byte[] bytes) {
    byte[] copy = bytes.clone();
    return new Bytes(copy.length, out -> out.write(copy));
  }

  public static Bytes text(String text) {
    return of(text.getBytes(UTF_8));
  }

  public static Bytes cstring(String text) {
    return text(text + "\0");
  }

  public static Bytes int8(int value) {
    return of(new byte[] {(byte) value});
  }

  public static Bytes int16(int value) {
    return of(ByteBuffer.allocate(2).putShort((short) value).array());
  }

  public static Bytes int32(int value) {
    return of(ByteBuffer.allocate(4).putInt(value).array());
  }

  public static Bytes concat(Bytes... parts) {
    return concat(List.of(parts));
  }

  public static Bytes concat(List<Bytes> parts) {
    List<Bytes> copy = List.copyOf(parts);
    return new Bytes(
        copy.stream().mapToLong(Bytes::length).sum(),
        out -> {
          for (Bytes part : copy) {
            part.writeTo(out);
          }
        });
  }

  /** The UTF-8 of a short text, many times over. */
  public static Bytes repeat(String text, int times) {
    int unitBytes = text.getBytes(UTF_8).length;
    long length = (long) unitBytes * times;
    byte[] block = text.repeat(BLOCK_BYTES / unitBytes + 1).getBytes(UTF_8);
    return new Bytes(
        length,
        out -> {
          for (long left = length; left > 0; left -= block.length) {
            out.write(block, 0, (int) Math.min(left, block.length));
          }
        });
  }

  public long length() {
    return length;
  }

  public void writeTo(OutputStream out) throws IOException {
    source.writeTo(out);
  }
}
