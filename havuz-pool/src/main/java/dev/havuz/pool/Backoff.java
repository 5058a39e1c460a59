package dev.havuz.pool;

import java.time.Duration;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Spaces out a pool's attempts to connect after one has failed. */
final class Backoff {
  /** Also the least, or a limit of zero would hammer a server that is down. */
  private static final long FIRST_DELAY_NANOS = 25_000_000;

  /** An outage is polled at least this often, so that service is back soon after the server. */
  private static final long MAX_OUTAGE_DELAY_NANOS = 500_000_000;

  private final RandomGenerator random;
  private @Nullable Exception failure;
  private long delayNanos;
  private long retryAt;

  Backoff(RandomGenerator random) {
    this.random = random;
  }

  void failed(Exception cause, boolean outage, long now, Duration maxDelay) {
    long most = outage ? Math.min(maxDelay.toNanos(), MAX_OUTAGE_DELAY_NANOS) : maxDelay.toNanos();
    // Attempts that were made together fail together, and count as one.
    if (failure == null || now - retryAt >= 0) {
      delayNanos = Math.max(FIRST_DELAY_NANOS, Math.min(most, delayNanos * 2));
      retryAt = now + delayNanos / 2 + random.nextLong(delayNanos / 2 + 1);
    }
    failure = cause;
  }

  void reset() {
    failure = null;
    delayNanos = 0;
  }

  /** How many attempts may be under way: none during a pause, and a single one after it. */
  int attemptsAllowed(long now, int whenHealthy) {
    if (failure == null) {
      return whenHealthy;
    }
    return now - retryAt >= 0 ? 1 : 0;
  }

  /** The last failure, if the next attempt is too far off to be worth waiting for. */
  @Nullable Exception lastingFailure(long now) {
    return retryAt - now > MAX_OUTAGE_DELAY_NANOS ? failure : null;
  }
}
