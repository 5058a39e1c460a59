package dev.havuz.server.admin;

import static java.util.Objects.requireNonNull;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where control commands run, one at a time, so that they can block and need no lock. Whatever goes
 * wrong here is logged, since a signal or a shutdown has nobody to report to.
 */
public final class ControlThread implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ControlThread.class);
  private static final long POLL_MILLIS = 10;

  private final ScheduledExecutorService executor =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("havuz-control", true));

  public CompletableFuture<Boolean> run(Runnable work) {
    return when(
        () -> {
          work.run();
          return true;
        });
  }

  public <T> CompletableFuture<T> call(Supplier<T> work) {
    AtomicReference<T> result = new AtomicReference<>();
    return run(() -> result.set(work.get())).thenApply(done -> requireNonNull(result.get()));
  }

  /** Completes once a condition holds, or with what it throws. Canceling ends the watch. */
  public CompletableFuture<Boolean> when(BooleanSupplier condition) {
    return poll(0, POLL_MILLIS, condition);
  }

  /** Repeats the work until it fails or this is closed. */
  public void every(Duration pause, Runnable work) {
    poll(
        pause.toMillis(),
        pause.toMillis(),
        () -> {
          work.run();
          return false;
        });
  }

  @Override
  public void close() {
    executor.shutdown();
  }

  private CompletableFuture<Boolean> poll(
      long firstMillis, long millis, BooleanSupplier condition) {
    CompletableFuture<Boolean> result = new CompletableFuture<>();
    try {
      Future<?> polling =
          executor.scheduleWithFixedDelay(
              () -> check(condition, result), firstMillis, millis, TimeUnit.MILLISECONDS);
      result.whenComplete((done, failure) -> polling.cancel(false));
    } catch (RejectedExecutionException closed) {
      result.completeExceptionally(new CommandError("pooler is shutting down"));
    }
    return result;
  }

  private static void check(BooleanSupplier condition, CompletableFuture<Boolean> result) {
    try {
      if (!result.isDone() && condition.getAsBoolean()) {
        result.complete(true);
      }
    } catch (RuntimeException | Error e) {
      if (!(e instanceof CommandError)) {
        LOG.error("internal error in a control command", e);
      }
      result.completeExceptionally(e);
    }
  }
}
