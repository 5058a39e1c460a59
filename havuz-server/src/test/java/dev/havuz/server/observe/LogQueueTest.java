package dev.havuz.server.observe;

import static dev.havuz.server.e2e.harness.Polling.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A log that stalls or fails holds up nobody, owns up to what it lost, and recovers. */
class LogQueueTest {
  private final ByteArrayOutputStream written = new ByteArrayOutputStream();
  private final CompletableFuture<Boolean> entered = new CompletableFuture<>();
  private final CompletableFuture<Boolean> unblocked = new CompletableFuture<>();
  private final AtomicLong dropped = new AtomicLong();
  private volatile boolean full;

  private final OutputStream disk =
      new OutputStream() {
        @Override
        public void write(int octet) throws IOException {
          entered.complete(true);
          unblocked.join();
          written.write(octet);
          if (full) {
            throw new IOException("No space left on device");
          }
        }
      };

  private final LogQueue queue =
      new LogQueue(new StreamTarget(disk, true, LogLine::withPrefix), dropped);

  @AfterEach
  void close() {
    unblocked.complete(true);
    queue.close();
  }

  @Test
  void aBlockedPipeKeepsWhatFitsAndCountsTheRest() {
    log("first");
    entered.join();
    IntStream.range(0, LogQueue.CAPACITY + 5).forEach(i -> log("line " + i));

    BooleanSupplier caughtUp = queue.mark();
    assertThat(caughtUp.getAsBoolean()).isFalse();

    unblocked.complete(true);
    await().until(caughtUp::getAsBoolean);
    assertThat(text().lines())
        .hasSize(LogQueue.CAPACITY + 2)
        .anyMatch(
            line -> line.endsWith("WARNING 5 log lines were dropped: the log could not take them"));
  }

  @Test
  void aFullDiskIsReportedOnALineOfItsOwnOnceItHasRoom() {
    full = true;
    unblocked.complete(true);
    log("lost");
    await().until(() -> dropped.get() == 1);

    full = false;
    await().until(() -> text().endsWith("device\n"));
    assertThat(text().lines().reduce((first, second) -> second).orElseThrow())
        .matches("\\d{4}-.* WARNING 1 log lines were dropped: No space left on device");
    log("kept");
    await().until(() -> text().endsWith("LOG kept\n"));
  }

  @Test
  void closingGivesUpOnATargetThatNeverReturns() {
    log("first");
    entered.join();
    log("second");

    queue.close();
    assertThat(dropped).hasValue(1);
  }

  private void log(String message) {
    queue.add(LogLine.now(LogLine.Severity.LOG, message));
  }

  private String text() {
    return written.toString(UTF_8);
  }
}
