package dev.havuz.server.observe;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/** What is counted for each database in buckets, as well as in sum. */
public enum Distribution {
  WAIT_TIME(Counter.WAIT_TIME, times()),
  QUERY_TIME(Counter.QUERY_TIME, times()),
  TRANSACTION_TIME(Counter.TRANSACTION_TIME, times()),
  BATCH_SIZE(Counter.BATCHED_READS, LongStream.of(1, 2, 4, 8, 16, 32, 64));

  private final Counter sum;

  @SuppressWarnings("ImmutableEnumChecker") // Never written, and never handed out.
  private final long[] bounds;

  Distribution(Counter sum, LongStream bounds) {
    this.sum = sum;
    this.bounds = bounds.toArray();
  }

  public Counter sum() {
    return sum;
  }

  /** The greatest value of each bucket, but for the last, which takes all the rest. */
  public LongStream bounds() {
    return Arrays.stream(bounds);
  }

  int buckets() {
    return bounds.length + 1;
  }

  /** Searches from the small end, where nearly all values are. */
  int bucketOf(long value) {
    int bucket = 0;
    while (bucket < bounds.length && value > bounds[bucket]) {
      bucket++;
    }
    return bucket;
  }

  private static LongStream times() {
    return LongStream.of(
            100,
            250,
            500,
            1_000,
            2_500,
            5_000,
            10_000,
            25_000,
            50_000,
            100_000,
            250_000,
            500_000,
            1_000_000,
            2_500_000,
            10_000_000,
            60_000_000)
        .map(TimeUnit.MICROSECONDS::toNanos);
  }
}
