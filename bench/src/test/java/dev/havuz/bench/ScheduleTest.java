package dev.havuz.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ScheduleTest {
  @Test
  void everyOtherRoundRunsBackwards() {
    assertThat(String.join("", Schedule.of(List.of("A", "B"), 4))).isEqualTo("ABBAABBA");
    assertThat(String.join("", Schedule.of(List.of("A", "B", "C"), 3))).isEqualTo("ABCCBAABC");
  }
}
