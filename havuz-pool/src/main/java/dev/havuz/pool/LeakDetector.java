package dev.havuz.pool;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Finds loans that have lasted too long, and reports each once. It looks at them now and then, so
 * that lending needs no timer. For one thread at a time.
 *
 * @param <L> a loan, which no later loan of the same connection may equal
 */
public final class LeakDetector<L> {
  /** Hears of leaks. */
  public interface Listener<L> {
    void leaked(L loan, Duration held);

    /** A loan that was reported has ended after all. */
    void ended(L loan);
  }

  private final ToLongFunction<L> lentAt;
  private final Listener<L> listener;
  private final Set<L> reported = new HashSet<>();

  /**
   * Creates a detector that has reported nothing.
   *
   * @param lentAt when a loan began, by the clock that {@link #inspect} is given
   */
  public LeakDetector(ToLongFunction<L> lentAt, Listener<L> listener) {
    this.lentAt = lentAt;
    this.listener = listener;
  }

  /**
   * Looks at all present loans.
   *
   * @param threshold zero reports none
   */
  public void inspect(Iterable<L> loans, Duration threshold, long now) {
    Set<L> ended = new HashSet<>(reported);
    for (L loan : loans) {
      ended.remove(loan);
      long held = now - lentAt.applyAsLong(loan);
      if (PoolLimits.hasRunOut(threshold, held) && reported.add(loan)) {
        listener.leaked(loan, Duration.ofNanos(held));
      }
    }
    reported.removeAll(ended);
    ended.forEach(listener::ended);
  }
}
