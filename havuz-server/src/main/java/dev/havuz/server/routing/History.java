package dev.havuz.server.routing;

import java.util.Map;
import java.util.TreeMap;

/** When the primary was at which position. */
final class History {
  /** A replica that is further behind looks later than it is, which is safe. */
  private static final int MAX_SAMPLES = 4096;

  private final TreeMap<Long, Long> times = new TreeMap<>();

  /** Says that a question which was asked at this time found this position. */
  void add(long position, long askedAt) {
    // A primary that has crashed or been restored goes back, and its past would crowd this out.
    times.tailMap(position, false).clear();
    times.put(position, askedAt);
    if (times.size() > MAX_SAMPLES) {
      times.pollFirstEntry();
    }
  }

  /** The last time at which the primary is known to have been no further than this; 0 for none. */
  long lastAt(long position) {
    Map.Entry<Long, Long> sample = times.floorEntry(position);
    return sample == null ? 0 : sample.getValue();
  }

  void clear() {
    times.clear();
  }
}
