package dev.havuz.server.routing;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The layout of a cluster's write-ahead log, and the positions in it. */
record Wal(long pageBytes, long segmentBytes) {
  private static final int PAGE_HEADER_BYTES = 24;
  private static final int SEGMENT_HEADER_BYTES = 40;
  private static final Pattern POSITION =
      Pattern.compile("([0-7]?\\p{XDigit}{1,7})/(\\p{XDigit}{1,8})");

  /** Reads a {@code pg_lsn}; -1 if the text is none. */
  static long position(String text) {
    Matcher parts = POSITION.matcher(text);
    return parts.matches()
        ? (Long.parseLong(parts.group(1), 16) << 32) | Long.parseLong(parts.group(2), 16)
        : -1;
  }

  static String format(long position) {
    return String.format(Locale.ROOT, "%X/%X", position >>> 32, position & 0xFFFF_FFFFL);
  }

  /**
   * Where the last record before an insert position ends. On a new page the insert position is past
   * the header, where replay does not get until more is written.
   */
  long endOfRecord(long insert) {
    if (insert % segmentBytes == SEGMENT_HEADER_BYTES) {
      return insert - SEGMENT_HEADER_BYTES;
    }
    return insert % pageBytes == PAGE_HEADER_BYTES ? insert - PAGE_HEADER_BYTES : insert;
  }
}
