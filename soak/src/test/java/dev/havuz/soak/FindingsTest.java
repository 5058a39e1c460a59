package dev.havuz.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.soak.Gauges.Sample;
import dev.havuz.soak.Journal.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A soak that passes means something only if it can fail. */
class FindingsTest {
  private static final Map<Long, Outcome> TOLD =
      Map.of(1L, Outcome.COMMITTED, 2L, Outcome.ROLLED_BACK, 3L, Outcome.UNKNOWN);

  @Test
  void aTransferInDoubtMayOrMayNotBeThere() {
    assertThat(Bank.compare(TOLD, List.of(1L))).isEmpty();
    assertThat(Bank.compare(TOLD, List.of(1L, 3L))).isEmpty();
  }

  @Test
  void lostDoubledAndRevivedTransfersAreFound() {
    assertThat(Bank.compare(TOLD, List.of(2L, 3L, 3L)))
        .containsExactlyInAnyOrder(
            "transfer 1 was COMMITTED, and is there 0 times",
            "transfer 2 was ROLLED_BACK, and is there 1 times",
            "transfer 3 was UNKNOWN, and is there 2 times");
    assertThat(Bank.compare(TOLD, List.of(1L, 1L))).hasSize(1);
  }

  @Test
  void steadyGrowthIsFound() {
    assertThat(Gauges.growth(samples(i -> new Sample(2000L * i, 2L * i, Optional.of(100L * i)))))
        .containsExactly(
            "resident KiB grew from 14000 to 34000",
            "descriptors grew from 14 to 34",
            "live heap KiB grew from 0 to 1900");
  }

  @Test
  void aWarmUpAndASpikeAreNoGrowth() {
    IntFunction<Sample> gauges =
        i -> new Sample(20_000L * Math.min(i, 5), i == 19 ? 90 : 50, Optional.of(9000L));

    assertThat(Gauges.growth(samples(gauges))).isEmpty();
  }

  private static List<Sample> samples(IntFunction<Sample> gauges) {
    return IntStream.range(0, 20).mapToObj(gauges).toList();
  }
}
