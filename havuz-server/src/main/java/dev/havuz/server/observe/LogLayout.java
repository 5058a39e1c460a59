package dev.havuz.server.observe;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** PgBouncer's line layout. A message stays on its line, whatever a client put into it. */
final class LogLayout extends LayoutBase<ILoggingEvent> {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

  private final DateTimeFormatter time =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS z", Locale.ROOT)
          .withZone(ZoneId.systemDefault());
  private final String pid = " [" + ProcessHandle.current().pid() + "] ";

  @Override
  public String doLayout(ILoggingEvent event) {
    String line =
        time.format(event.getInstant())
            + pid
            + name(event.getLevel())
            + " "
            + escape(event.getFormattedMessage())
            + "\n";
    if (event.getThrowableProxy() == null) {
      return line;
    }
    return ThrowableProxyUtil.asString(event.getThrowableProxy())
        .lines()
        .map(frame -> "\t" + escape(frame.strip()) + "\n")
        .collect(Collectors.joining("", line, ""));
  }

  private static String escape(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(match -> "\\\\u" + HexFormat.of().toHexDigits(match.group().charAt(0)));
  }

  private static String name(Level level) {
    return switch (level.toInt()) {
      case Level.ERROR_INT -> "ERROR";
      case Level.WARN_INT -> "WARNING";
      case Level.INFO_INT -> "LOG";
      default -> "DEBUG";
    };
  }
}
