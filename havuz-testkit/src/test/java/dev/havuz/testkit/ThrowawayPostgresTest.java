package dev.havuz.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.testkit.wire.WireClient;
import java.io.UncheckedIOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ThrowawayPostgresTest {
  @Test
  void keepsItsPortAndDataOverARestartAndLeavesNothingBehind() {
    ThrowawayPostgres postgres = ThrowawayPostgres.builder().setting("work_mem", "7MB").start();
    WireClient.Builder login = postgres.client();
    try (postgres) {
      postgres.execute("CREATE TABLE t AS SELECT 42 AS n");
      postgres.restart();
      try (WireClient client = login.connect()) {
        assertThat(client.query("SELECT n, current_setting('work_mem') FROM t").rows())
            .containsExactly(List.of("42", "7MB"));
      }
    }
    assertThat(postgres.socketDirectory()).doesNotExist();
    assertThatThrownBy(login::connect).isInstanceOf(UncheckedIOException.class);
  }

  @Test
  void runsFromTheEmbeddedBinaries() {
    try (ThrowawayPostgres postgres = ThrowawayPostgres.builder().embedded().start()) {
      assertThat(postgres.majorVersion()).isEqualTo(18);
      assertThat(postgres.execute("SELECT 1")).containsExactly(List.of("1"));
      assertThat(postgres.program("psql")).isEmpty();
    }
  }

  @Test
  void saysWhyItDidNotStart() {
    assertThatThrownBy(() -> ThrowawayPostgres.builder().setting("no_such", 1).start())
        .hasMessageContaining("unrecognized configuration parameter \"no_such\"");
  }
}
