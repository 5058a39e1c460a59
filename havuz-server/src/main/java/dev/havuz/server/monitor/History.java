package dev.havuz.server.monitor;

import dev.havuz.server.backend.BackendPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/**
 * The latest looks at one pool, oldest first.
 *
 * @param whole whether they span a whole {@code stats_period}
 * @param holders at the last look
 */
record History(BackendPool pool, List<Sample> samples, boolean whole, List<Holder> holders) {
  static History of(BackendPool pool) {
    return new History(pool, List.of(), false, List.of());
  }

  History with(Sample sample, List<Holder> present, int length) {
    List<Sample> next =
        new ArrayList<>(samples.subList(Math.max(0, samples.size() + 1 - length), samples.size()));
    // A quiet pool keeps one object, however many times it is looked at.
    next.add(!samples.isEmpty() && last().equals(sample) ? last() : sample);
    return new History(pool, next, next.size() == length, present);
  }

  Sample last() {
    return samples.get(samples.size() - 1);
  }

  double mean(ToIntFunction<Sample> figure) {
    return samples.stream().mapToInt(figure).average().orElse(0);
  }

  int max(ToIntFunction<Sample> figure) {
    return samples.stream().mapToInt(figure).max().orElse(0);
  }

  /** The share of the time in which clients were kept waiting. */
  double queueing() {
    return mean(sample -> sample.hasQueue() ? 1 : 0);
  }

  Duration longestWait() {
    return Duration.ofNanos(samples.stream().mapToLong(Sample::waitNanos).max().orElse(0));
  }

  Optional<Holder> longest(Predicate<Holder> test) {
    return holders.stream().filter(test).findFirst();
  }
}
