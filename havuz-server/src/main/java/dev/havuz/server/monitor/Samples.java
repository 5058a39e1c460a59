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
record Samples(BackendPool pool, List<Sample> all, boolean whole, List<Holder> holders) {
  static Samples of(BackendPool pool) {
    return new Samples(pool, List.of(), false, List.of());
  }

  Samples with(Sample sample, List<Holder> present, int length) {
    List<Sample> next =
        new ArrayList<>(all.subList(Math.max(0, all.size() + 1 - length), all.size()));
    // A quiet pool keeps one object, however many times it is looked at.
    next.add(!all.isEmpty() && last().equals(sample) ? last() : sample);
    return new Samples(pool, next, next.size() == length, present);
  }

  Sample last() {
    return all.get(all.size() - 1);
  }

  Sizing<Sample> sizing() {
    return new Sizing<>(all, pool.settings().limits().size());
  }

  Duration longestWait() {
    return sizing().longestWait();
  }

  Optional<Holder> longest(Predicate<Holder> test) {
    return holders.stream().filter(test).findFirst();
  }
}
