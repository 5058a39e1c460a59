package dev.havuz.server.cli;

import static java.util.Objects.requireNonNull;

import com.sun.jna.Pointer;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.observe.LogLine;
import dev.havuz.server.observe.LogTarget;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The system's log, through the C library, which knows where it is. */
final class Syslog implements LogTarget {
  private static final int LOG_PID = 1;
  private static final int FACILITY_SHIFT = 3;
  private static final int LOCAL0 = 16;
  private static final Map<String, Integer> FACILITIES =
      Map.of("user", 1, "daemon", 3, "auth", 4, "authpriv", 10);

  private final Libc libc;
  private final String ident;
  private final int facility;
  private @Nullable Pointer opened;

  Syslog(Libc libc, String ident, String facility) {
    this.libc = libc;
    this.ident = ident;
    this.facility = code(Wire.lowerAscii(facility)) << FACILITY_SHIFT;
  }

  @Override
  public void write(List<LogLine> lines) {
    if (opened == null) {
      // The library keeps the pointer, so the copy is never freed.
      opened = libc.strdup(ident);
      libc.openlog(opened, LOG_PID, facility);
    }
    for (LogLine line : lines) {
      line.text().lines().forEach(text -> libc.syslog(priority(line.severity()), "%s", text));
    }
  }

  /** An unknown name means {@code daemon}, as it does to PgBouncer. */
  private static int code(String facility) {
    return facility.matches("local[0-7]")
        ? LOCAL0 + Integer.parseInt(facility.substring("local".length()))
        : FACILITIES.getOrDefault(facility, requireNonNull(FACILITIES.get("daemon")));
  }

  private static int priority(LogLine.Severity severity) {
    return switch (severity) {
      case FATAL -> 2;
      case ERROR -> 3;
      case WARNING -> 4;
      case LOG -> 6;
      case DEBUG -> 7;
    };
  }
}
