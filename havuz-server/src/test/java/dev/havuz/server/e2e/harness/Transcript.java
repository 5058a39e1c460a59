package dev.havuz.server.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.havuz.testkit.wire.BackendMessage;
import dev.havuz.testkit.wire.BodyReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What every client of one run sent and received, a line for each message. It leaves out only what
 * two honest runs cannot share: pids, cancel keys, the OIDs of the script's objects, and where in
 * the server's source an error arose. {@link ParameterReports} sees to ParameterStatus.
 */
final class Transcript {
  private static final int FIRST_USER_OID = 16384;
  private static final int MAX_SHOWN_BYTES = 4096;
  private static final int MAX_SHOWN_CHARS = 200;

  private final List<String> lines = new ArrayList<>();
  private final Map<Integer, String> userOids = new HashMap<>();
  private final Map<Integer, String> clientsByPid = new HashMap<>();

  List<String> lines() {
    return List.copyOf(lines);
  }

  void add(String client, String event) {
    lines.add(client + " " + event);
  }

  void received(String client, BackendMessage message) {
    if (message.type() == 'K') {
      clientsByPid.put(message.body().int32(), client);
    }
    add(client, "< " + describe(message));
  }

  /** Cuts a long text, keeping a hash so that a difference further on still shows. */
  static String shorten(String text) {
    return text.length() <= MAX_SHOWN_CHARS
        ? text
        : text.substring(0, MAX_SHOWN_CHARS) + "... #" + Integer.toHexString(text.hashCode());
  }

  private String describe(BackendMessage message) {
    boolean needsNormalising = "ENTt".indexOf(message.type()) >= 0;
    if (message.length() > MAX_SHOWN_BYTES && !needsNormalising) {
      return message + " crc " + Long.toHexString(message.checksum());
    }
    BodyReader body = message.body();
    return switch (message.type()) {
      case '1' -> "ParseComplete";
      case '2' -> "BindComplete";
      case '3' -> "CloseComplete";
      case 'A' -> "Notification " + notification(body);
      case 'C' -> "CommandComplete " + body.cstring();
      case 'D' -> "DataRow " + values(body, body.int16());
      case 'E' -> "Error " + fields(message);
      case 'G' -> "CopyInResponse " + data(body.rest());
      case 'H' -> "CopyOutResponse " + data(body.rest());
      case 'I' -> "EmptyQueryResponse";
      case 'K' -> "BackendKeyData";
      case 'N' -> "Notice " + fields(message);
      case 'R' -> "Authentication " + body.int32();
      case 'T' -> "RowDescription " + columns(message);
      case 'V' -> "FunctionCallResponse " + values(body, 1);
      case 'Z' -> "ReadyForQuery " + (char) body.int8();
      case 'c' -> "CopyDone";
      case 'd' -> "CopyData " + data(body.rest());
      case 'n' -> "NoData";
      case 's' -> "PortalSuspended";
      case 't' -> "ParameterDescription " + parameterTypes(body);
      default -> message.type() + " " + data(body.rest());
    };
  }

  private String notification(BodyReader body) {
    String sender = clientsByPid.getOrDefault(body.int32(), "a stranger");
    return "from " + sender + " on " + body.cstring() + ": " + body.cstring();
  }

  private static String fields(BackendMessage message) {
    return message.fields().entrySet().stream()
        .filter(field -> "FLR".indexOf(field.getKey()) < 0)
        .map(field -> field.getKey() + "=" + shorten(field.getValue()).replace("\n", "\\n"))
        .collect(joining(" | "));
  }

  private String columns(BackendMessage message) {
    return message.columns().stream().map(this::column).collect(joining(", "));
  }

  private String column(BackendMessage.Column column) {
    return "%s (type %s/%s/%s, from %s.%s, format %s)"
        .formatted(
            column.name(),
            oid(column.type()),
            column.size(),
            column.modifier(),
            oid(column.table()),
            column.attribute(),
            column.format());
  }

  private String parameterTypes(BodyReader body) {
    int count = body.int16() & 0xffff;
    return shorten(IntStream.range(0, count).mapToObj(i -> oid(body.int32())).toList().toString());
  }

  /** Numbers the script's objects in order of appearance, which still tells two of them apart. */
  private String oid(int oid) {
    return oid < FIRST_USER_OID
        ? String.valueOf(oid)
        : userOids.computeIfAbsent(oid, unused -> "#" + (userOids.size() + 1));
  }

  private static String values(BodyReader body, int count) {
    List<String> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int size = body.int32();
      values.add(size < 0 ? "NULL" : data(body.bytes(size)));
    }
    return String.join(", ", values);
  }

  /** Quotes text, and shows anything else in hex. */
  private static String data(byte[] bytes) {
    String hex = "0x" + HexFormat.of().formatHex(bytes);
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      String escaped = text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t");
      return shorten(escaped.chars().anyMatch(Character::isISOControl) ? hex : "'" + escaped + "'");
    } catch (CharacterCodingException e) {
      return shorten(hex);
    }
  }
}
