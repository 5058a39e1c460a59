package dev.havuz.server.config;

import dev.havuz.pgwire.Wire;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Reads the {@code key=value} pairs of a {@code [databases]} or {@code [users]} entry. A slip in
 * quoting can make a password look like anything else, so faults repeat no values, nor an unknown
 * word that follows a password.
 */
final class ConnectionString {
  private static final String PASSWORD = ConnectionKey.PASSWORD.toString();

  private ConnectionString() {}

  /** Returns the pairs with lower-case keys. Of a repeated key, the last wins. */
  static Map<String, String> parse(Section section, String text) throws InvalidValue {
    Map<String, String> pairs = new LinkedHashMap<>();
    Cursor cursor = new Cursor(text);
    while (!cursor.atEnd()) {
      String key = Wire.lowerAscii(cursor.takeWhile(c -> Character.isLetterOrDigit(c) || c == '_'));
      cursor.skipBlanks();
      if (key.isEmpty() || !cursor.skip('=')) {
        throw new InvalidValue(
            "expected key=value pairs with spaces between them; put a value that has spaces in"
                + " single quotes");
      }
      if (pairs.containsKey(PASSWORD) && !Keys.isKnown(section, key)) {
        throw new InvalidValue(
            "unknown key after the password"
                + Suggestion.nearest(key, Keys.supported(section))
                    .orElse("; put a password that has spaces in single quotes"));
      }
      pairs.put(key, value(section, key, cursor));
      cursor.skipBlanks();
    }
    return pairs;
  }

  private static String value(Section section, String key, Cursor cursor) throws InvalidValue {
    boolean spaced = cursor.skipBlanks();
    if (cursor.at('\'')) {
      return cursor.takeQuoted();
    }
    String value = cursor.takeWhile(c -> !Character.isWhitespace(c));
    int equals = value.indexOf('=');
    if (spaced
        && equals > 0
        && Keys.isKnown(section, Wire.lowerAscii(value.substring(0, equals)))) {
      throw new InvalidValue(key + " has no value; give it one or remove it");
    }
    return value;
  }
}
