package dev.havuz.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;

class SummaryTest {
  private static final String OUTPUT =
      """
      number of clients: 100
      number of transactions actually processed: 51234
      number of failed transactions: 0 (0.000%)
      latency average = 9.761 ms
      tps = 10245.125000 (without initial connection time)
      """;

  @Test
  void readsTheTotals() {
    assertThat(Summary.parse(OUTPUT)).isEqualTo(new Summary(51234, 10245.125));
  }

  @Test
  void oneFailedTransactionFailsTheRun() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Summary.parse(OUTPUT.replace("0 (0.000%)", "1 (0.002%)")))
        .withMessageStartingWith("transactions failed");
  }

  @Test
  void aRunWithoutTransactionsFails() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Summary.parse(OUTPUT.replace("51234", "0")))
        .withMessageStartingWith("no transaction finished");
  }
}
