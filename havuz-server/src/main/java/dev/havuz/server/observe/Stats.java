package dev.havuz.server.observe;

import java.util.Arrays;
import java.util.Collection;
import java.util.concurrent.atomic.LongAdder;

/** The counters of one database: totals, and what the last whole period added. Thread-safe. */
public final class Stats {
  private final LongAdder[] totals = new LongAdder[Counter.values().length];
  private final long[] atPeriodStart = new long[totals.length];
  private final long[] lastPeriod = new long[totals.length];
  private final LongAdder[][] buckets = new LongAdder[Distribution.values().length][];
  private long lastPeriodNanos;

  public Stats() {
    Arrays.setAll(totals, i -> new LongAdder());
    for (Distribution distribution : Distribution.values()) {
      buckets[distribution.ordinal()] = new LongAdder[distribution.buckets()];
      Arrays.setAll(buckets[distribution.ordinal()], i -> new LongAdder());
    }
  }

  /** A copy of several, added up. */
  public static Stats sum(Collection<Stats> parts) {
    Stats sum = new Stats();
    parts.forEach(part -> part.addTo(sum));
    return sum;
  }

  public void add(Counter counter, long amount) {
    totals[counter.ordinal()].add(amount);
  }

  /** Counts a value in its bucket, and adds it to the sum. */
  public void record(Distribution distribution, long value) {
    add(distribution.sum(), value);
    buckets[distribution.ordinal()][distribution.bucketOf(value)].increment();
  }

  /** How many values each bucket has. */
  public long[] counts(Distribution distribution) {
    return Arrays.stream(buckets[distribution.ordinal()]).mapToLong(LongAdder::sum).toArray();
  }

  public long total(Counter counter) {
    return totals[counter.ordinal()].sum();
  }

  /** Ends a period that lasted {@code nanos}. */
  public synchronized void endPeriod(long nanos) {
    lastPeriodNanos = nanos;
    for (int i = 0; i < totals.length; i++) {
      long total = totals[i].sum();
      lastPeriod[i] = total - atPeriodStart[i];
      atPeriodStart[i] = total;
    }
  }

  /** How fast a counter grew in the last period. */
  public synchronized long perSecond(Counter counter) {
    return lastPeriodNanos == 0
        ? 0
        : (long) (lastPeriod[counter.ordinal()] * 1e9 / lastPeriodNanos);
  }

  /** How much {@code amount} grew in the last period, for each of the {@code events} in it. */
  public synchronized long perEvent(Counter amount, Counter events) {
    long count = lastPeriod[events.ordinal()];
    return count == 0 ? 0 : lastPeriod[amount.ordinal()] / count;
  }

  private synchronized void addTo(Stats sum) {
    sum.lastPeriodNanos = Math.max(sum.lastPeriodNanos, lastPeriodNanos);
    for (int i = 0; i < totals.length; i++) {
      sum.totals[i].add(totals[i].sum());
      sum.lastPeriod[i] += lastPeriod[i];
    }
    for (int i = 0; i < buckets.length; i++) {
      for (int j = 0; j < buckets[i].length; j++) {
        sum.buckets[i][j].add(buckets[i][j].sum());
      }
    }
  }
}
