package dev.havuz.server.routing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharesTest {
  @ParameterizedTest
  @CsvSource({
    "12, 0 0 0, 4 4 4",
    "12, 12 0 0, 10 1 1",
    "12, 12 12 2, 5 5 2",
    "10, 5 0 0, 6 2 2",
    "2, 9 9 9, 0 1 1"
  })
  void placesGoByDemandAndAddUp(int places, String demanded, String expected) {
    SortedMap<Integer, Integer> demands = new TreeMap<>();
    for (String demand : demanded.split(" ", -1)) {
      demands.put(demands.size(), Integer.valueOf(demand));
    }
    assertThat(demands.keySet().stream().map(id -> String.valueOf(Shares.of(id, demands, places))))
        .containsExactly(expected.split(" ", -1));
  }
}
