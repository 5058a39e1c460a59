package dev.havuz.server.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.List;

/** A parser under test. Each is in the parser's own package, and is listed in {@link Fuzzer}. */
public interface FuzzTarget {
  /** Valid inputs to start from, a byte for each char. */
  List<String> seeds();

  /** Throws only if the parser is at fault. */
  void test(byte[] input) throws Exception;

  static void check(boolean holds, String property) {
    if (!holds) {
      throw new AssertionError("not true: " + property);
    }
  }

  static String message(char type, String body) {
    return type + packet(body);
  }

  static String packet(String body) {
    return new String(ByteBuffer.allocate(4).putInt(body.length() + 4).array(), ISO_8859_1) + body;
  }
}
