package dev.havuz.testkit.wire;

import static dev.havuz.testkit.wire.Bytes.concat;
import static dev.havuz.testkit.wire.Bytes.cstring;
import static dev.havuz.testkit.wire.Bytes.int16;
import static dev.havuz.testkit.wire.Bytes.int32;
import static dev.havuz.testkit.wire.Bytes.int8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The messages that a client can send. An empty name means the unnamed statement or portal. */
public final class Frontend {
  public static final int PROTOCOL_3_0 = 0x0003_0000;
  public static final int PROTOCOL_3_2 = 0x0003_0002;
  public static final int TEXT = 0;
  public static final int BINARY = 1;

  private static final int CANCEL_REQUEST = 80877102;
  private static final int SSL_REQUEST = 80877103;
  private static final int GSSENC_REQUEST = 80877104;

  private Frontend() {}

  /** Frames any body under any type, valid or not. */
  public static Bytes message(char type, Bytes... body) {
    return concat(int8(type), packet(body));
  }

  /** Frames a body with no type, as the first packet of a connection is. */
  public static Bytes packet(Bytes... body) {
    Bytes all = concat(body);
    return concat(int32(Math.toIntExact(all.length() + 4)), all);
  }

  public static Bytes startup(int protocol, Map<String, String> parameters) {
    List<Bytes> pairs = new ArrayList<>();
    parameters.forEach((name, value) -> pairs.add(concat(cstring(name), cstring(value))));
    return packet(int32(protocol), concat(pairs), int8(0));
  }

  public static Bytes sslRequest() {
    return packet(int32(SSL_REQUEST));
  }

  public static Bytes gssEncRequest() {
    return packet(int32(GSSENC_REQUEST));
  }

  public static Bytes cancelRequest(int pid, byte[] key) {
    return packet(int32(CANCEL_REQUEST), int32(pid), Bytes.of(key));
  }

  public static Bytes password(String password) {
    return message('p', cstring(password));
  }

  public static Bytes saslInitialResponse(String mechanism, String data) {
    return message('p', cstring(mechanism), value(Bytes.text(data)));
  }

  public static Bytes saslResponse(String data) {
    return message('p', Bytes.text(data));
  }

  public static Bytes query(String sql) {
    return query(Bytes.text(sql));
  }

  public static Bytes query(Bytes sql) {
    return message('Q', sql, int8(0));
  }

  public static Bytes parse(String statement, String sql, int... parameterTypes) {
    return parse(statement, Bytes.text(sql), parameterTypes);
  }

  public static Bytes parse(String statement, Bytes sql, int... parameterTypes) {
    List<Bytes> types = Arrays.stream(parameterTypes).mapToObj(Bytes::int32).toList();
    return message('P', cstring(statement), sql, int8(0), counted(types));
  }

  /** Binds text parameters, of which null is NULL, and asks for text results. */
  public static Bytes bind(String portal, String statement, @Nullable String... parameters) {
    List<@Nullable Bytes> values = new ArrayList<>();
    for (String parameter : parameters) {
      values.add(parameter == null ? null : Bytes.text(parameter));
    }
    return bind(portal, statement, TEXT, values, TEXT);
  }

  public static Bytes bind(
      String portal,
      String statement,
      int parameterFormat,
      List<? extends @Nullable Bytes> parameters,
      int resultFormat) {
    return message(
        'B',
        cstring(portal),
        cstring(statement),
        formats(parameterFormat),
        values(parameters),
        formats(resultFormat));
  }

  public static Bytes describeStatement(String statement) {
    return message('D', int8('S'), cstring(statement));
  }

  public static Bytes describePortal(String portal) {
    return message('D', int8('P'), cstring(portal));
  }

  public static Bytes execute(String portal) {
    return execute(portal, 0);
  }

  public static Bytes execute(String portal, int maxRows) {
    return message('E', cstring(portal), int32(maxRows));
  }

  public static Bytes closeStatement(String statement) {
    return message('C', int8('S'), cstring(statement));
  }

  public static Bytes closePortal(String portal) {
    return message('C', int8('P'), cstring(portal));
  }

  public static Bytes sync() {
    return message('S');
  }

  public static Bytes flush() {
    return message('H');
  }

  public static Bytes copyData(String data) {
    return copyData(Bytes.text(data));
  }

  public static Bytes copyData(Bytes data) {
    return message('d', data);
  }

  public static Bytes copyDone() {
    return message('c');
  }

  public static Bytes copyFail(String reason) {
    return message('f', cstring(reason));
  }

  /** Calls a function with text arguments for a text result. */
  public static Bytes functionCall(int oid, String... arguments) {
    List<Bytes> texts = Arrays.stream(arguments).map(Bytes::text).toList();
    return message('F', int32(oid), formats(TEXT), values(texts), int16(TEXT));
  }

  public static Bytes terminate() {
    return message('X');
  }

  /** Bind and Execute through the unnamed portal. */
  public static Bytes run(String statement, @Nullable String... parameters) {
    return concat(bind("", statement, parameters), execute(""));
  }

  /** Parse, Bind and Execute through the unnamed statement and portal. */
  public static Bytes extended(String sql, @Nullable String... parameters) {
    return concat(parse("", sql), run("", parameters));
  }

  private static Bytes formats(int format) {
    return counted(format == TEXT ? List.of() : List.of(int16(format)));
  }

  private static Bytes values(List<? extends @Nullable Bytes> values) {
    List<Bytes> encoded = new ArrayList<>();
    for (Bytes value : values) {
      encoded.add(value(value));
    }
    return counted(encoded);
  }

  private static Bytes value(@Nullable Bytes value) {
    return value == null ? int32(-1) : concat(int32(Math.toIntExact(value.length())), value);
  }

  private static Bytes counted(List<Bytes> items) {
    return concat(int16(items.size()), concat(items));
  }
}
