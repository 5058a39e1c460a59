package dev.havuz.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** One message from a server. Of a huge one only the length and a checksum are kept. */
public final class BackendMessage {
  private static final int MAX_KEPT_BYTES = 4 << 20;
  private static final int BLOCK_BYTES = 64 * 1024;

  private final char type;
  private final int length;
  private final long checksum;
  private final byte @Nullable [] body;

  private BackendMessage(char type, int length, long checksum, byte @Nullable [] body) {
    this.type = type;
    this.length = length;
    this.checksum = checksum;
    this.body = body;
  }

  /** Reads what follows the type byte. */
  static BackendMessage read(char type, DataInputStream in) throws IOException {
    int length = in.readInt() - 4;
    if (length < 0) {
      throw new IOException("message '" + type + "' has an impossible length: " + length);
    }
    boolean kept = length <= MAX_KEPT_BYTES;
    byte[] block = new byte[kept ? length : BLOCK_BYTES];
    CRC32 crc = new CRC32();
    for (int left = length; left > 0; left -= block.length) {
      int count = Math.min(left, block.length);
      in.readFully(block, 0, count);
      crc.update(block, 0, count);
    }
    return new BackendMessage(type, length, crc.getValue(), kept ? block : null);
  }

  public char type() {
    return type;
  }

  /** The length of the body in bytes. */
  public int length() {
    return length;
  }

  /** The CRC-32 of the body. */
  public long checksum() {
    return checksum;
  }

  public BodyReader body() {
    if (body == null) {
      throw new IllegalStateException("a body of " + length + " bytes is not kept");
    }
    return new BodyReader(body);
  }

  /** The fields of an ErrorResponse or NoticeResponse, by their codes. */
  public Map<Character, String> fields() {
    Map<Character, String> fields = new LinkedHashMap<>();
    BodyReader in = body();
    for (int code = in.int8(); code != 0; code = in.int8()) {
      fields.put((char) code, in.cstring());
    }
    return fields;
  }

  /** The columns of a DataRow as text. */
  public List<@Nullable String> values() {
    List<@Nullable String> values = new ArrayList<>();
    BodyReader in = body();
    for (int left = in.int16(); left > 0; left--) {
      int size = in.int32();
      values.add(size < 0 ? null : new String(in.bytes(size), UTF_8));
    }
    return values;
  }

  /** The columns of a RowDescription. */
  public List<Column> columns() {
    List<Column> columns = new ArrayList<>();
    BodyReader in = body();
    for (int left = in.int16(); left > 0; left--) {
      columns.add(
          new Column(
              in.cstring(),
              in.int32(),
              in.int16(),
              in.int32(),
              in.int16(),
              in.int32(),
              in.int16()));
    }
    return columns;
  }

  @Override
  public String toString() {
    return type == 'E' || type == 'N' ? type + " " + fields() : type + " (" + length + " bytes)";
  }

  /** One entry of a RowDescription. */
  public record Column(
      String name, int table, int attribute, int type, int size, int modifier, int format) {}
}
