package dev.havuz.pgwire.sql;

import java.util.Collection;
import java.util.HexFormat;
import java.util.stream.Collectors;

/** Writes wire strings into SQL so that they stay text. */
public final class SqlText {
  private SqlText() {}

  public static String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  /**
   * A constant for bytes in the server's encoding. It is all ASCII, and means the same under every
   * {@code client_encoding}, {@code standard_conforming_strings} and {@code backslash_quote}.
   */
  public static String literal(String value) {
    StringBuilder text = new StringBuilder("E'");
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      if (c < ' ' || c > '~' || c == '\'' || c == '\\') {
        text.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
      } else {
        text.append(c);
      }
    }
    return text.append('\'').toString();
  }

  /** The text form of an array, for a bound value. */
  public static String array(Collection<String> elements) {
    return elements.stream()
        .map(element -> '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
        .collect(Collectors.joining(",", "{", "}"));
  }

  public static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 0x7f) {
        return false;
      }
    }
    return true;
  }
}
