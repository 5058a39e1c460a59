package dev.havuz.server.routing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WalTest {
  @ParameterizedTest
  @CsvSource({
    "0/3000028, 0/3000000",
    "0/3002018, 0/3002000",
    "0/3002028, 0/3002028",
    "A/3002020, A/3002020"
  })
  void anInsertPositionJustAfterAHeaderStandsForThePagesStart(String insert, String end) {
    assertThat(Wal.format(new Wal(8192, 16 << 20).endOfRecord(Wal.position(insert))))
        .isEqualTo(end);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "12", "0/", "0/123456789", "FFFFFFFF/0", "-1/0"})
  void otherTextIsNoPosition(String text) {
    assertThat(Wal.position(text)).isEqualTo(-1);
  }
}
