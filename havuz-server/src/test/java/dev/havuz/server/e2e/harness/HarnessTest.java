package dev.havuz.server.e2e.harness;

import static dev.havuz.server.e2e.harness.Polling.await;
import static dev.havuz.server.e2e.harness.Script.script;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBufAllocator;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** The harness must be able to fail, or its passes mean nothing. */
class HarnessTest {
  @Test
  void showsTheFirstLineThatDiffers() {
    assertThatThrownBy(() -> script().query("SELECT pg_backend_pid()").verify())
        .hasMessageContaining("differs from the direct one")
        .hasMessageContaining("a > Query SELECT pg_backend_pid()")
        .hasMessageContaining("direct: a < DataRow")
        .hasMessageContaining("pooled: a < DataRow");
  }

  @Test
  void refusesAnErrorThatTheScriptDoesNotDeclare() {
    assertThatThrownBy(() -> script().query("SELEKT 1").verify())
        .hasMessageContaining("the direct run failed")
        .hasMessageContaining("42601");
  }

  @Test
  void refusesAWrongExpectation() {
    assertThatThrownBy(() -> script().query("SELECT 1").returns("2").verify())
        .hasMessageContaining("the direct run failed");
  }

  @Test
  void derivesTheSmallestPool() {
    Script script = script().query("BEGIN").as("b").query("SELECT 1").as("a").query("COMMIT");
    Run run = new Run(script, SharedPostgres::direct);
    run.play(Step::check);
    assertThat(run.smallestPool()).isEqualTo(2);
  }

  @Test
  void anIntruderNoticesStateThatIsNotItsOwn() {
    try (Intruder intruder =
        new Intruder(SharedPostgres.direct().parameter("app.tenant", "7"), true)) {
      assertThatThrownBy(intruder::take).hasMessageContaining("[\"app.tenant\", \"7\"]");
    }
  }

  @Test
  void aLoggedErrorFailsTheTest() {
    TestHavuz havuz = new TestHavuz().start();
    LoggerFactory.getLogger(HarnessTest.class).error("an error made on purpose");
    assertThatThrownBy(havuz::close).hasMessageContaining("an error made on purpose");
  }

  @Test
  void aLeakedBufferFailsTheTest() {
    ErrorLog log = new ErrorLog();
    log.attach();
    try {
      ByteBufAllocator.DEFAULT.directBuffer(1).touch("a leak made on purpose");
      await()
          .untilAsserted(() -> assertThatThrownBy(log::assertClean).hasMessageContaining("LEAK"));
    } finally {
      log.detach();
    }
  }
}
