package dev.havuz.server.monitor;

import dev.havuz.pool.Sizing;
import dev.havuz.server.backend.BackendPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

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

  Sizing<Sample> sizing() {
    return new Sizing<>(samples, pool.settings().limits().size());
  }

  Duration longestWait() {
    return sizing().longestWait();
  }

  Optional<Holder> longest(Predicate<Holder> test) {
    return holders.stream().filter(test).findFirst();
  }
}
