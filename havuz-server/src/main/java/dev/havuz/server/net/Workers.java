package dev.havuz.server.net;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Threads for work that must not run on an event loop. They exist only while there is work. */
public final class Workers implements AutoCloseable {
  private static final int MAX_QUEUED = 4096;

  private final ThreadPoolExecutor executor;

  public Workers(String name, int threads) {
    executor =
        new ThreadPoolExecutor(
            threads,
            threads,
            10,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_QUEUED),
            new DefaultThreadFactory(name, true));
    executor.allowCoreThreadTimeOut(true);
  }

  /** Runs {@code work}, and completes on {@code loop}: with a failure if the queue is full. */
  public <T> CompletableFuture<T> submit(EventLoop loop, Callable<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable task =
        () -> {
          try {
            T value = work.call();
            loop.execute(() -> result.complete(value));
          } catch (Exception e) {
            loop.execute(() -> result.completeExceptionally(e));
          }
        };
    try {
      executor.execute(task);
    } catch (RejectedExecutionException e) {
      result.completeExceptionally(new RejectedExecutionException("too much work is queued", e));
    }
    return result;
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }
}
