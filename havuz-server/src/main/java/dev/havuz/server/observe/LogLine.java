package dev.havuz.server.observe;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One event for the log. Its message stays on its line, whatever a client put into it.
 *
 * @param trace the stack trace, or nothing
 */
public record LogLine(Instant time, Severity severity, String message, String trace) {
  /**
   * PgBouncer's limit. With the length of a queue, it bounds the memory that a stalled log takes.
   */
  private static final int MAX_MESSAGE_CHARS = 2048;

  private static final int MAX_TRACE_CHARS = 8192;
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");
  private static final String PID = " [" + ProcessHandle.current().pid() + "] ";
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS z", Locale.ROOT)
          .withZone(ZoneId.systemDefault());

  /** PgBouncer's names for the levels. */
  public enum Severity {
    FATAL,
    ERROR,
    WARNING,
    LOG,
    DEBUG
  }

  static LogLine now(Severity severity, String message) {
    return new LogLine(Instant.now(), severity, message, "");
  }

  static LogLine of(ILoggingEvent event) {
    Severity severity =
        switch (event.getLevel().toInt()) {
          case Level.ERROR_INT -> Severity.ERROR;
          case Level.WARN_INT -> Severity.WARNING;
          case Level.INFO_INT -> Severity.LOG;
          default -> Severity.DEBUG;
        };
    String trace =
        event.getThrowableProxy() == null
            ? ""
            : ThrowableProxyUtil.asString(event.getThrowableProxy());
    return new LogLine(
        event.getInstant(),
        severity,
        cut(String.valueOf(event.getFormattedMessage()), MAX_MESSAGE_CHARS),
        cut(trace, MAX_TRACE_CHARS));
  }

  /** The message, and an indented line for each frame of the trace. */
  public String text() {
    return escape(message)
        + trace.lines().map(frame -> "\n\t" + escape(frame.strip())).collect(Collectors.joining());
  }

  /** In PgBouncer's layout. */
  String withPrefix() {
    return TIME.format(time) + PID + severity + " " + text() + "\n";
  }

  private static String cut(String text, int length) {
    return text.length() <= length ? text : text.substring(0, length);
  }

  private static String escape(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(match -> "\\\\u" + HexFormat.of().toHexDigits(match.group().charAt(0)));
  }
}
