package dev.havuz.server.routing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HistoryTest {
  @Test
  void aPrimaryThatIsRestoredToAnEarlierPositionIsFollowed() {
    History history = new History();
    for (int i = 0; i < 10_000; i++) {
      history.add(1_000_000 + i, 1 + i);
    }

    history.add(500, 20_000);

    assertThat(history.lastAt(499)).isZero();
    assertThat(history.lastAt(500)).isEqualTo(20_000);
  }
}
