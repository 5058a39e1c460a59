package dev.havuz.server.observe;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;

/** Writes JSON. A class of its own, so that Jackson loads only where it is needed. */
public final class Json {
  private static final long PID = ProcessHandle.current().pid();

  private Json() {}

  /** Takes maps, lists, arrays, numbers and strings. An entry whose value is null is left out. */
  public static String of(Object value) {
    try {
      return JSON.std.asString(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String line(LogLine line) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("time", line.time().toString());
    json.put("level", line.severity().name());
    json.put("pid", PID);
    json.put("message", line.message());
    if (!line.trace().isEmpty()) {
      json.put("trace", line.trace());
    }
    return of(json) + "\n";
  }
}
