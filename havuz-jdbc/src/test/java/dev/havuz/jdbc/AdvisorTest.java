package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.jdbc.Advisor.Look;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class AdvisorTest extends PoolFixture {
  private static final long WAIT_NANOS = 40_000_000;

  private final Advisor advisor = new Advisor(pool);

  private String afterAMinuteOf(Look look) {
    pool.setMaximumPoolSize(10);
    for (int i = 0; i < Advisor.LOOKS; i++) {
      advisor.add(look);
    }
    return advisor.advice();
  }

  @Test
  void aQueueIsBlamedOnTheSizeOnlyIfTheLoansAreShort() {
    assertThat(afterAMinuteOf(new Look(10, 10, WAIT_NANOS, 6)))
        .contains("100% of the time", "40 ms", "6.0 of 10 connections", "Shorten");
    assertThat(afterAMinuteOf(new Look(10, 10, WAIT_NANOS, 0))).contains("raise maximumPoolSize");
    assertThat(afterAMinuteOf(new Look(10, 6, 0, 6))).isEmpty();
    assertThat(logged("Threads waited")).hasSize(1);
  }

  @Test
  void sparesAreNamedAfterAWholeMinuteAndNotLogged() {
    advisor.add(new Look(10, 2, 0, 0));
    assertThat(advisor.advice()).isEmpty();
    assertThat(afterAMinuteOf(new Look(10, 2, 0, 0))).contains("minimumIdle of 4");
    assertThat(log).isEmpty();
  }

  @Test
  void aLookSeesALongLoanAndItsQueue() throws Exception {
    pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
    try (ConnectionHandle held = (ConnectionHandle) pool.getConnection()) {
      threads.submit(() -> ask("SELECT 1"));
      Backends backends = held.lender.backends;
      until(() -> Look.at(backends).slow() == 1 && Look.at(backends).waitNanos() > 0);
      assertThat(Look.at(backends).lent()).isOne();
    }
  }
}
