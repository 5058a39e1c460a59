package dev.havuz.server.session;

import io.netty.buffer.ByteBuf;
import io.netty.util.ByteProcessor;

/** Looks for {@code set_config} in the part of a huge SQL text that streams through unread. */
final class SqlTail implements ByteProcessor {
  private static final String CALL = "set_config";

  /** How much of what was read must be seen again, in case the word lies across its end. */
  static final int OVERLAP = CALL.length() - 1;

  private int matched;

  /** Takes the next bytes, and says whether the word has been seen. */
  boolean find(ByteBuf buffer, int index, int count) {
    return matched == CALL.length() || buffer.forEachByte(index, count, this) >= 0;
  }

  @Override
  public boolean process(byte value) {
    int lower = value >= 'A' && value <= 'Z' ? value + 'a' - 'A' : value;
    // The first letter does not recur in the word, so a mismatch never has to look back.
    matched = lower == CALL.charAt(matched) ? matched + 1 : lower == CALL.charAt(0) ? 1 : 0;
    return matched < CALL.length();
  }
}
