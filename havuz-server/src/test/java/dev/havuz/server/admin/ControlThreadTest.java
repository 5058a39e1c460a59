package dev.havuz.server.admin;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** A failure on the control thread is never lost, even if nobody waits for the result. */
class ControlThreadTest {
  @Test
  void aFaultIsLoggedARefusalIsNotAndTheThreadGoesOn() {
    Logger logger = (Logger) LoggerFactory.getLogger(ControlThread.class);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.start();
    logger.addAppender(log);
    try (ControlThread thread = new ControlThread()) {
      thread.run(
          () -> {
            throw new IllegalStateException("fault");
          });
      thread.run(
          () -> {
            throw new CommandError("refusal");
          });

      assertThat(thread.call(() -> "next").join()).isEqualTo("next");
      assertThat(log.list)
          .extracting(event -> event.getThrowableProxy().getMessage())
          .containsExactly("fault");
    } finally {
      logger.detachAppender(log);
    }
  }
}
