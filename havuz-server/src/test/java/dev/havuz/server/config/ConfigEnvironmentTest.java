package dev.havuz.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigEnvironmentTest {
  private static final String URL = "postgres://app:secret@127.0.0.1/shop";

  @Test
  void settingsComeByTheirNamesInUpperCase() throws ConfigException {
    Config config =
        Config.fromEnvironment(
            Map.of(
                "DATABASE_URL",
                URL,
                "POOL_MODE",
                "session",
                "LISTEN_PORT",
                "7000",
                "USER",
                "someone"));
    assertThat(config.get(Settings.POOL_MODE)).isEqualTo(PoolMode.SESSION);
    assertThat(config.get(Settings.LISTEN_PORT)).isEqualTo(7000);
    assertThat(config.get(Settings.LISTEN_ADDR)).containsExactly("127.0.0.1");
    assertThat(config.get(Settings.USER)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"POOL_MODE, sesion", "AUTH_FILE, users.txt"})
  void aFaultNamesItsVariable(String name, String value) {
    assertThatThrownBy(() -> Config.fromEnvironment(Map.of("DATABASE_URL", URL, name, value)))
        .hasMessageStartingWith(name);
    assertThatThrownBy(() -> Config.fromEnvironment(Map.of(name, value)))
        .hasMessageStartingWith("DATABASE_URL is not set");
  }
}
