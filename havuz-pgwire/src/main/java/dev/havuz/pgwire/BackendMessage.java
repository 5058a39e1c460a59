package dev.havuz.pgwire;

import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** The messages that a server sends. All strings are wire strings. */
public final class BackendMessage {
  public static final byte AUTHENTICATION = 'R';
  public static final byte BACKEND_KEY_DATA = 'K';
  public static final byte BIND_COMPLETE = '2';
  public static final byte CLOSE_COMPLETE = '3';
  public static final byte COMMAND_COMPLETE = 'C';
  public static final byte COPY_DATA = 'd';
  public static final byte COPY_DONE = 'c';
  public static final byte COPY_IN_RESPONSE = 'G';
  public static final byte COPY_OUT_RESPONSE = 'H';
  public static final byte DATA_ROW = 'D';
  public static final byte EMPTY_QUERY_RESPONSE = 'I';
  public static final byte ERROR_RESPONSE = 'E';
  public static final byte FUNCTION_CALL_RESPONSE = 'V';
  public static final byte NEGOTIATE_PROTOCOL_VERSION = 'v';
  public static final byte NO_DATA = 'n';
  public static final byte NOTICE_RESPONSE = 'N';
  public static final byte NOTIFICATION_RESPONSE = 'A';
  public static final byte PARAMETER_DESCRIPTION = 't';
  public static final byte PARAMETER_STATUS = 'S';
  public static final byte PARSE_COMPLETE = '1';
  public static final byte PORTAL_SUSPENDED = 's';
  public static final byte READY_FOR_QUERY = 'Z';
  public static final byte ROW_DESCRIPTION = 'T';

  /** The transaction status of a session that is outside any transaction block. */
  public static final byte IDLE = 'I';

  public static final byte IN_TRANSACTION = 'T';

  /** The status of one whose transaction block has failed. */
  public static final byte FAILED = 'E';

  /** The code of the Authentication message that ends the exchange. */
  public static final int AUTHENTICATION_OK = 0;

  private BackendMessage() {}

  /** A result column that comes from no table. */
  public record Column(String name, int typeOid, int typeLength) {}

  /** Whether this message is bulk data, which is passed on without being looked at. */
  public static boolean isData(byte type) {
    return type == DATA_ROW || type == COPY_DATA || type == FUNCTION_CALL_RESPONSE;
  }

  /** Writes a message that has no body, such as ParseComplete. */
  public static void empty(ByteBuf out, byte type) {
    Wire.empty(out, type);
  }

  public static void authentication(ByteBuf out, int code, byte[] payload) {
    int start = Wire.begin(out, AUTHENTICATION);
    out.writeInt(code).writeBytes(payload);
    Wire.end(out, start);
  }

  public static void backendKeyData(ByteBuf out, CancelKey key) {
    int start = Wire.begin(out, BACKEND_KEY_DATA);
    key.writeTo(out);
    Wire.end(out, start);
  }

  public static void negotiateProtocolVersion(ByteBuf out, int version, List<String> unknown) {
    int start = Wire.begin(out, NEGOTIATE_PROTOCOL_VERSION);
    out.writeInt(version).writeInt(unknown.size());
    unknown.forEach(option -> Wire.string(out, option));
    Wire.end(out, start);
  }

  public static void parameterStatus(ByteBuf out, String name, String value) {
    int start = Wire.begin(out, PARAMETER_STATUS);
    Wire.string(out, name);
    Wire.string(out, value);
    Wire.end(out, start);
  }

  public static void notification(ByteBuf out, Notification notification) {
    int start = Wire.begin(out, NOTIFICATION_RESPONSE);
    out.writeInt(notification.pid());
    Wire.string(out, notification.channel());
    Wire.string(out, notification.payload());
    Wire.end(out, start);
  }

  public static void readyForQuery(ByteBuf out, byte status) {
    out.writeByte(READY_FOR_QUERY).writeInt(Integer.BYTES + 1).writeByte(status);
  }

  public static void commandComplete(ByteBuf out, String tag) {
    int start = Wire.begin(out, COMMAND_COMPLETE);
    Wire.string(out, tag);
    Wire.end(out, start);
  }

  /** The ParameterDescription of a statement that has none. */
  public static void noParameters(ByteBuf out) {
    int start = Wire.begin(out, PARAMETER_DESCRIPTION);
    out.writeShort(0);
    Wire.end(out, start);
  }

  /** Describes columns that are all sent in one format. */
  public static void rowDescription(ByteBuf out, List<Column> columns, int format) {
    rowDescription(out, columns, column -> format);
  }

  /** Describes columns, each with the format that goes with its index: 0 for text, 1 for binary. */
  public static void rowDescription(ByteBuf out, List<Column> columns, IntUnaryOperator formats) {
    int start = Wire.begin(out, ROW_DESCRIPTION);
    out.writeShort(columns.size());
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      Wire.string(out, column.name());
      out.writeInt(0).writeShort(0);
      out.writeInt(column.typeOid())
          .writeShort(column.typeLength())
          .writeInt(-1)
          .writeShort(formats.applyAsInt(i));
    }
    Wire.end(out, start);
  }

  public static void dataRow(ByteBuf out, List<? extends @Nullable String> values) {
    int start = Wire.begin(out, DATA_ROW);
    Wire.values(out, values);
    Wire.end(out, start);
  }

  /**
   * Reduces a RowDescription to what PostgreSQL holds fixed for a prepared statement: the name,
   * type and type modifier of each column, but not the table that it comes from.
   */
  public static String resultShape(BodyReader rowDescription) {
    StringBuilder shape = new StringBuilder("columns");
    for (int count = rowDescription.uint16(); count > 0; count--) {
      shape.append('\0').append(rowDescription.wireString());
      rowDescription.skip(Integer.BYTES + Short.BYTES);
      shape.append('\0').append(rowDescription.int32());
      rowDescription.skip(Short.BYTES);
      shape.append('\0').append(rowDescription.int32());
      rowDescription.skip(Short.BYTES);
    }
    return shape.toString();
  }
}
