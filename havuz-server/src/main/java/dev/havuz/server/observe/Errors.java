package dev.havuz.server.observe;

import dev.havuz.pgwire.ErrorResponse;
import java.util.concurrent.atomic.AtomicLongArray;

/** How many clients Havuz has ended with an error, by cause. Thread-safe. */
public final class Errors {
  private final AtomicLongArray counts = new AtomicLongArray(ErrorCause.values().length);

  public void count(ErrorResponse error) {
    counts.incrementAndGet(ErrorCause.of(error).ordinal());
  }

  public long of(ErrorCause cause) {
    return counts.get(cause.ordinal());
  }
}
