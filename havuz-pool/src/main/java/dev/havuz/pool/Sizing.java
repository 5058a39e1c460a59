package dev.havuz.pool;

import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.ToIntFunction;

/**
 * What a series of looks at a pool says about its size. A queue should be blamed on the size only
 * when no other use of the connections {@link #matters}.
 *
 * @param size the pool's limit, or zero
 */
public record Sizing<L extends Sizing.Look>(List<L> looks, int size) {
  /** Work that keeps a connection for longer is slow. */
  public static final Duration SLOW = Duration.ofMillis(100);

  /** Any busy pool has a queue that is shorter than this. */
  private static final Duration WAIT = Duration.ofMillis(5);

  /** The share of the time with a queue from which it needs explaining. */
  private static final double QUEUEING = 0.25;

  /** Fewer connections than this are never too many. */
  private static final int FEW = 4;

  /** One look at one pool. */
  public interface Look {
    int open();

    int lent();

    /** How long the first in the queue had waited. */
    long waitNanos();
  }

  public double mean(ToIntFunction<L> figure) {
    return looks.stream().mapToInt(figure).average().orElse(0);
  }

  public int max(ToIntFunction<L> figure) {
    return looks.stream().mapToInt(figure).max().orElse(0);
  }

  /** How many connections were open throughout. */
  public int fewestOpen() {
    return looks.stream().mapToInt(Look::open).min().orElse(0);
  }

  /** The share of the time with a queue. Who waits while nothing is lent waits for the server. */
  public double queueShare() {
    return mean(look -> look.lent() > 0 && look.waitNanos() >= WAIT.toNanos() ? 1 : 0);
  }

  public boolean isQueueing() {
    return queueShare() >= QUEUEING;
  }

  public Duration longestWait() {
    return Duration.ofNanos(looks.stream().mapToLong(Look::waitNanos).max().orElse(0));
  }

  /** Whether this use takes a third of what is lent during a queue, or else half the pool. */
  public boolean matters(ToIntFunction<L> use) {
    double mean = mean(use);
    return mean > 0 && (isQueueing() ? 3 * mean >= mean(Look::lent) : size > 0 && 2 * mean >= size);
  }

  /** A size with room for twice the peak, if most connections stayed open for nothing. */
  public OptionalInt smallerSize() {
    int peak = max(Look::lent);
    return queueShare() == 0 && fewestOpen() >= FEW && 4 * peak <= fewestOpen()
        ? OptionalInt.of(Math.max(2, 2 * peak))
        : OptionalInt.empty();
  }
}
