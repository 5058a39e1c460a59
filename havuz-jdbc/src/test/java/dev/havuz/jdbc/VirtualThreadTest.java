package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** It says most on Java 21 to 23, where a monitor pins. */
@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadTest extends PoolFixture {
  private void runInVirtualThreads(int count) throws Exception {
    Callable<Object> request =
        () -> {
          for (String sql : new String[] {"SET app.tenant = 'acme'", "LISTEN news", "BEGIN"}) {
            borrow(connection -> run(connection, sql));
            assertThat(ask("SELECT concat(current_setting('app.tenant', true))")).isEmpty();
          }
          // Its close must not cost the connection.
          borrow(
              connection -> {
                run(connection, "BEGIN");
                Thread.currentThread().interrupt();
              });
          return Thread.interrupted();
        };
    ExecutorService virtual =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    for (Future<Object> thread : virtual.invokeAll(Collections.nCopies(count, request))) {
      assertThat(thread.get()).isEqualTo(true);
    }
    virtual.shutdown();
  }

  @Test
  void noneIsPinnedInWaitingOrResetting(@TempDir Path folder) throws Exception {
    Postgres.use(pool);
    pool.setMaximumPoolSize(3);
    pool.setConnectionTimeout(0);
    Path events = folder.resolve("pinned.jfr");
    runInVirtualThreads(50);
    try (Recording recording = new Recording()) {
      recording.enable("jdk.VirtualThreadPinned").withThreshold(Duration.ZERO).withStackTrace();
      recording.start();
      runInVirtualThreads(200);
      recording.dump(events);
    }
    assertThat(RecordingFile.readAllEvents(events))
        .filteredOn(event -> event.getEventType().getName().equals("jdk.VirtualThreadPinned"))
        // Any thread is pinned while it waits for a class to be loaded, or a lambda to be linked.
        .filteredOn(
            event ->
                !event.toString().contains("initialization of")
                    && event.getStackTrace().getFrames().stream()
                        .noneMatch(
                            frame ->
                                frame.getMethod().getName().matches("loadClass|<clinit>|link.*")))
        .isEmpty();
    assertThat(logged("replacing")).isEmpty();
  }
}
