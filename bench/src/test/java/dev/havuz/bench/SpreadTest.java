package dev.havuz.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SpreadTest {
  @Test
  void medianOfAnOddCountIsTheMiddleValue() {
    assertThat(Spread.of(List.of(9.0, 1.0, 2.0))).isEqualTo(new Spread(2, 1, 9));
    assertThat(Spread.of(List.of(7.0))).isEqualTo(new Spread(7, 7, 7));
  }

  @Test
  void medianOfAnEvenCountLiesBetweenTheMiddleValues() {
    assertThat(Spread.of(List.of(100.0, 2.0, 1.0, 4.0))).isEqualTo(new Spread(3, 1, 100));
  }

  @Test
  void ratiosPairTheRoundsAndNotTheMedians() {
    assertThat(Spread.ofRatios(List.of(10.0, 20.0, 90.0), List.of(5.0, 40.0, 30.0)))
        .isEqualTo(new Spread(2, 0.5, 3));
  }
}
