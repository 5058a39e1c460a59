package dev.havuz.server.config;

import java.util.Arrays;
import java.util.List;

/** Small operations on the text of a configuration. */
final class Text {
  private Text() {}

  /** Whether every byte was decoded, and none is the NUL that would end a protocol string. */
  static boolean isClean(String decoded) {
    return decoded.indexOf('\uFFFD') < 0 && decoded.indexOf('\0') < 0;
  }

  /** The items of a comma-separated list, without blanks. */
  static List<String> items(String list) {
    return Arrays.stream(list.split(",")).map(String::strip).filter(s -> !s.isEmpty()).toList();
  }
}
