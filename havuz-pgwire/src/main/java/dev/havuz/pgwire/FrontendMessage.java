package dev.havuz.pgwire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The messages that a client sends. All strings are wire strings. */
public final class FrontendMessage {
  public static final byte BIND = 'B';
  public static final byte CLOSE = 'C';
  public static final byte COPY_DATA = 'd';
  public static final byte COPY_DONE = 'c';
  public static final byte COPY_FAIL = 'f';
  public static final byte DESCRIBE = 'D';
  public static final byte EXECUTE = 'E';
  public static final byte FLUSH = 'H';
  public static final byte FUNCTION_CALL = 'F';
  public static final byte PARSE = 'P';
  public static final byte PASSWORD = 'p';
  public static final byte QUERY = 'Q';
  public static final byte SYNC = 'S';
  public static final byte TERMINATE = 'X';

  /** What a Describe or a Close is about. */
  public static final byte STATEMENT = 'S';

  public static final byte PORTAL = 'P';

  /** PostgreSQL's limit on messages that carry no SQL and no data. */
  private static final int SMALL_MESSAGE_LIMIT = 10_000;

  private FrontendMessage() {}

  /** Throws {@link ProtocolException} unless a client that is logged in may send this header. */
  public static void checkHeader(Frame frame) {
    int limit =
        switch (frame.type()) {
          case BIND, COPY_DATA, FUNCTION_CALL, PARSE, QUERY -> Integer.MAX_VALUE;
          case CLOSE, COPY_DONE, COPY_FAIL, DESCRIBE, EXECUTE, SYNC, TERMINATE ->
              SMALL_MESSAGE_LIMIT + 1;
          case FLUSH -> Frame.HEADER_SIZE;
          default ->
              throw new ProtocolException("invalid frontend message type " + (frame.type() & 0xff));
        };
    if (frame.size() > limit) {
      throw new ProtocolException("invalid message length");
    }
  }

  public static boolean isCopy(byte type) {
    return type == COPY_DATA || type == COPY_DONE || type == COPY_FAIL;
  }

  /** Whether the server answers this message with a ReadyForQuery. */
  public static boolean endsRequest(byte type) {
    return type == SYNC || type == QUERY || type == FUNCTION_CALL;
  }

  public static void query(ByteBuf out, String sql) {
    int start = Wire.begin(out, QUERY);
    Wire.string(out, sql);
    Wire.end(out, start);
  }

  /** Writes a Parse. {@code types} holds the count of parameter types and their OIDs. */
  public static void parse(ByteBuf out, String name, byte[] sql, byte[] types) {
    int start = Wire.begin(out, PARSE);
    Wire.string(out, name);
    out.writeBytes(sql).writeByte(0).writeBytes(types);
    Wire.end(out, start);
  }

  /** Writes a Parse that declares no parameter types. */
  public static void parse(ByteBuf out, String name, String sql) {
    parse(out, name, sql.getBytes(ISO_8859_1), new byte[Short.BYTES]);
  }

  /** Writes a Bind with parameters and results as text. */
  public static void bind(
      ByteBuf out, String portal, String statement, List<? extends @Nullable String> parameters) {
    int start = Wire.begin(out, BIND);
    Wire.string(out, portal);
    Wire.string(out, statement);
    out.writeShort(0);
    Wire.values(out, parameters);
    out.writeShort(0);
    Wire.end(out, start);
  }

  /**
   * Writes a client's Bind for another statement.
   *
   * @param rest its body after the two names
   * @param missing how many more of its bytes the caller will write
   */
  public static void bind(
      ByteBuf out, String portal, String statement, BodyReader rest, int missing) {
    int start = Wire.begin(out, BIND);
    Wire.string(out, portal);
    Wire.string(out, statement);
    rest.copyRestTo(out);
    out.setInt(start, out.writerIndex() - start + missing);
  }

  public static void execute(ByteBuf out, String portal) {
    execute(out, portal, 0);
  }

  public static void execute(ByteBuf out, String portal, int maxRows) {
    int start = Wire.begin(out, EXECUTE);
    Wire.string(out, portal);
    out.writeInt(maxRows);
    Wire.end(out, start);
  }

  public static void describe(ByteBuf out, byte kind, String name) {
    about(out, DESCRIBE, kind, name);
  }

  public static void close(ByteBuf out, byte kind, String name) {
    about(out, CLOSE, kind, name);
  }

  public static void sync(ByteBuf out) {
    Wire.empty(out, SYNC);
  }

  public static void flush(ByteBuf out) {
    Wire.empty(out, FLUSH);
  }

  public static void terminate(ByteBuf out) {
    Wire.empty(out, TERMINATE);
  }

  /** Writes any of the answers to an Authentication request. */
  public static void password(ByteBuf out, byte[] body) {
    int start = Wire.begin(out, PASSWORD);
    out.writeBytes(body);
    Wire.end(out, start);
  }

  private static void about(ByteBuf out, byte type, byte kind, String name) {
    int start = Wire.begin(out, type);
    out.writeByte(kind);
    Wire.string(out, name);
    Wire.end(out, start);
  }
}
