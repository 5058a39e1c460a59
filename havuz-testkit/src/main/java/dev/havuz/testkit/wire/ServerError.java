package dev.havuz.testkit.wire;

import java.util.Map;

/** An ErrorResponse, where the caller needed success. */
public final class ServerError extends RuntimeException {
  private final Map<Character, String> fields;

  ServerError(Map<Character, String> fields) {
    super(fields.get('S') + " " + fields.get('C') + ": " + fields.get('M'));
    this.fields = Map.copyOf(fields);
  }

  public String severity() {
    return field('S');
  }

  public String sqlState() {
    return field('C');
  }

  /** Returns the field with this code, or an empty string. */
  public String field(char code) {
    return fields.getOrDefault(code, "");
  }
}
