package dev.havuz.server.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizingTest {
  @ParameterizedTest
  @CsvSource({
    // cores, disks, max_connections, tenants, poolers: pool, cap
    "4, 1, 100, 1, 1, 9, 87",
    "64, 0, 100, 1, 1, 87, 87",
    "8, 1, 100, 1, 3, 6, 29",
    "8, 1, 200, 4, 1, 9, 17",
    "8, 1, 200, 1000, 2, 2, 88",
    "1, 0, 10, 5, 6, 1, 1"
  })
  void printsAConfigurationThatFitsTheServer(
      int cores,
      int disks,
      int maxConnections,
      int tenants,
      int poolers,
      int pool,
      int cap,
      @TempDir Path folder)
      throws Exception {
    String text = new Sizing(cores, disks, maxConnections, 30, 10, tenants, poolers).config();
    Config config = Config.load(Files.writeString(folder.resolve("size.ini"), text));
    assertThat(config.get(Settings.DEFAULT_POOL_SIZE)).isEqualTo(pool);
    assertThat(config.get(Settings.MAX_SERVER_CONNECTIONS)).contains(cap);
    assertThat(config.get(Settings.MAX_CLIENT_CONN)).isEqualTo(600);
    assertThat(text).contains(cores + " x 2 + " + disks + " = ");
  }

  @Test
  void refusesWhatCannotWork() {
    assertThatThrownBy(() -> new Sizing(0, 1, 100, 1, 1, 1, 1))
        .hasMessageStartingWith("--cores takes 1 to");
    assertThatThrownBy(() -> new Sizing(4, 1, 100, 1, 1, 1, 88)).hasMessageContaining("88 poolers");
  }
}
