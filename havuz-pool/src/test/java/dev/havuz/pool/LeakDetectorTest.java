package dev.havuz.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LeakDetectorTest {
  private static final Duration THRESHOLD = Duration.ofNanos(10);

  private final List<String> heard = new ArrayList<>();

  /** A loan here is just the time at which it began. */
  private final LeakDetector<Long> detector =
      new LeakDetector<>(
          loan -> loan,
          new LeakDetector.Listener<>() {
            @Override
            public void leaked(Long loan, Duration held) {
              heard.add(loan + " held " + held.toNanos());
            }

            @Override
            public void ended(Long loan) {
              heard.add(loan + " ended");
            }
          });

  @Test
  void reportsALongLoanOnceAndThenItsEnd() {
    detector.inspect(List.of(0L, 5L), THRESHOLD, 9);
    assertThat(heard).isEmpty();
    detector.inspect(List.of(0L, 5L), THRESHOLD, 12);
    detector.inspect(List.of(0L), THRESHOLD, 20);
    detector.inspect(List.of(), THRESHOLD, 30);
    detector.inspect(List.of(), THRESHOLD, 40);
    assertThat(heard).containsExactly("0 held 12", "0 ended");
  }

  @Test
  void reportsNothingWithoutAThreshold() {
    detector.inspect(List.of(0L), Duration.ZERO, Long.MAX_VALUE);
    assertThat(heard).isEmpty();
  }
}
