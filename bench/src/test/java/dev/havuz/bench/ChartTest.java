package dev.havuz.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ChartTest {
  @Test
  void barsAreAsLongAsTheirRatios() {
    String svg =
        Chart.of("Title", Map.of("fast", new Spread(2, 1, 4), "slow", new Spread(0.5, 0.5, 0.5)));

    assertThat(svg)
        .contains("width='240' height='15'", "width='60' height='15'", ">2.00<", ">slow<");
  }
}
