package dev.havuz.server.net;

import dev.havuz.server.resource.Heap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the large buffers of all inboxes. Each has a bound of its own, but many at once could take
 * the memory that every connection needs for its next read. Thread-safe.
 */
final class InputBudget {
  /** Ordinary requests and answers stay below this, and are not counted. */
  static final int LARGE_BYTES = 64 * 1024;

  /** The JVM allows buffers as much memory as the heap. */
  private static final int MAX_BYTES = Heap.share(1024, 3);

  private final AtomicLong bytes = new AtomicLong();

  void add(int change) {
    bytes.addAndGet(change);
  }

  boolean isSpent() {
    return bytes.get() > MAX_BYTES;
  }
}
