package dev.havuz.pgwire;

import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/**
 * An error or a notice.
 *
 * @param fields wire strings by their one-letter code, in the order in which they are sent
 */
public record ErrorResponse(Map<Character, String> fields) {
  private static final char SEVERITY = 'S';
  private static final char UNTRANSLATED_SEVERITY = 'V';
  private static final char CODE = 'C';
  private static final char MESSAGE = 'M';
  private static final char DETAIL = 'D';
  private static final char HINT = 'H';
  private static final char POSITION = 'P';
  private static final char ROUTINE = 'R';

  public static ErrorResponse error(String sqlState, String message) {
    return of("ERROR", sqlState, message);
  }

  public static ErrorResponse fatal(String sqlState, String message) {
    return of("FATAL", sqlState, message);
  }

  /** Writes a NoticeResponse. */
  public static void writeNotice(ByteBuf out, String message) {
    notice(message).writeAsNotice(out);
  }

  public static ErrorResponse notice(String message) {
    return of("NOTICE", "00000", message);
  }

  public void writeAsNotice(ByteBuf out) {
    writeTo(out, BackendMessage.NOTICE_RESPONSE);
  }

  /** Reads the fields that are in view, so that the start of a huge error is enough. */
  public static ErrorResponse read(BodyReader body) {
    Map<Character, String> fields = new LinkedHashMap<>();
    for (byte code = body.int8(); code != 0 && body.hasString(); ) {
      fields.put((char) (code & 0xff), body.wireString());
      code = body.remaining() == 0 ? 0 : body.int8();
    }
    return new ErrorResponse(fields);
  }

  public String sqlState() {
    return fields.getOrDefault(CODE, SqlState.INTERNAL_ERROR);
  }

  /** The primary message, as text. */
  public String message() {
    return Wire.toText(fields.getOrDefault(MESSAGE, ""));
  }

  /** Whether the server closes the connection after this. */
  public boolean isFatal() {
    String severity = fields.getOrDefault(UNTRANSLATED_SEVERITY, fields.get(SEVERITY));
    return "FATAL".equals(severity) || "PANIC".equals(severity);
  }

  public ErrorResponse asFatal() {
    return withSeverity("FATAL");
  }

  public ErrorResponse withDetail(String detail) {
    return with(DETAIL, Wire.fromText(detail));
  }

  public ErrorResponse withHint(String hint) {
    return with(HINT, Wire.fromText(hint));
  }

  /** Names the server function that raises this error; some drivers recognise errors by it. */
  public ErrorResponse withRoutine(String routine) {
    return with(ROUTINE, routine);
  }

  public String routine() {
    return fields.getOrDefault(ROUTINE, "");
  }

  /** Moves the place in the SQL text that it points to, if there is one. */
  public ErrorResponse mapPosition(IntUnaryOperator move) {
    String position = fields.get(POSITION);
    return position == null || !position.matches("\\d{1,9}")
        ? this
        : with(POSITION, Integer.toString(move.applyAsInt(Integer.parseInt(position))));
  }

  /** Replaces one wire string by another in every field. */
  public ErrorResponse replace(String target, String replacement) {
    Map<Character, String> changed = new LinkedHashMap<>(fields);
    changed.replaceAll((code, value) -> value.replace(target, replacement));
    return new ErrorResponse(changed);
  }

  public void writeTo(ByteBuf out) {
    writeTo(out, BackendMessage.ERROR_RESPONSE);
  }

  private void writeTo(ByteBuf out, byte type) {
    int start = Wire.begin(out, type);
    fields.forEach((code, value) -> Wire.string(out.writeByte(code), value));
    out.writeByte(0);
    Wire.end(out, start);
  }

  private static ErrorResponse of(String severity, String sqlState, String message) {
    return new ErrorResponse(Map.of())
        .withSeverity(severity)
        .with(CODE, sqlState)
        .with(MESSAGE, Wire.fromText(message));
  }

  private ErrorResponse withSeverity(String severity) {
    return with(SEVERITY, severity).with(UNTRANSLATED_SEVERITY, severity);
  }

  private ErrorResponse with(char code, String value) {
    Map<Character, String> changed = new LinkedHashMap<>(fields);
    changed.put(code, value.replace('\0', '?'));
    return new ErrorResponse(changed);
  }
}
