package dev.havuz.server.resource;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Java heap, which the launcher sizes by the container's limit. Each bound on what one client
 * may hold is a {@link #share} of it, and {@link #isShort} stops many clients from filling it
 * together. Thread-safe.
 */
public final class Heap {
  private static final Logger LOG = LoggerFactory.getLogger(Heap.class);

  private static final long MAX_BYTES = Runtime.getRuntime().maxMemory();

  /** With garbage. Beyond it, only a collection can tell how much is in use. */
  private static final long SUSPECT_BYTES = MAX_BYTES / 100 * 80;

  /** Without garbage. The old generation is two thirds of the heap. */
  private static final long SHORT_BYTES = MAX_BYTES / 100 * 60;

  /** While it is short, collections that look for room take at most this share of the time. */
  private static final int PAUSE_PER_COLLECTION = 20;

  /** It takes this many clients' leaving for a collection to be worth its pause. */
  private static final int EXODUS = 1000;

  private boolean wasShort;
  private long nextLookAt;
  private int mostClients;

  /** A limit in bytes: {@code mebibytes}, or one of so many parts of a small heap. */
  public static int share(int mebibytes, int parts) {
    return (int) Math.min((long) mebibytes << 20, MAX_BYTES / parts);
  }

  /** Whether what clients hold must not grow. Near that point it collects, so ask sparingly. */
  public synchronized boolean isShort() {
    if (wasShort ? System.nanoTime() - nextLookAt < 0 : usedBytes() < SUSPECT_BYTES) {
      return wasShort;
    }
    long start = System.nanoTime();
    System.gc();
    long end = System.nanoTime();
    nextLookAt = end + PAUSE_PER_COLLECTION * (end - start);
    long used = usedBytes();
    if (wasShort != (used > SHORT_BYTES)) {
      wasShort = !wasShort;
      LOG.warn(
          "memory is {}: {} of {} MiB of heap are in use",
          wasShort ? "short, so new clients and large sessions are refused" : "no longer short",
          used >> 20,
          MAX_BYTES >> 20);
    }
    return wasShort;
  }

  /** Gives memory back once most clients have left. Only a full collection shrinks the heap. */
  public synchronized void fit(int clients) {
    mostClients = Math.max(mostClients, clients);
    if (mostClients - clients >= Math.max(EXODUS, clients)) {
      mostClients = clients;
      System.gc();
    }
  }

  private static long usedBytes() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
