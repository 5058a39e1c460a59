package dev.havuz.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/** A pool's threads. None keeps the JVM alive. */
final class Threads {
  private static final long SPARE_SECONDS = 10;

  /** For work that never blocks. */
  final ScheduledThreadPoolExecutor timer;

  /** For work on a connection. Each has one job at a time, which bounds their number. */
  final ThreadPoolExecutor workers;

  Threads(String pool) {
    timer =
        new ScheduledThreadPoolExecutor(
            1, named(pool + " timer"), new ThreadPoolExecutor.DiscardPolicy());
    ThreadFactory factory = named(pool + " worker");
    // A connection that finishes opening after the pool has closed must still be closed.
    workers =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            SPARE_SECONDS,
            SECONDS,
            new SynchronousQueue<>(),
            factory,
            (job, executor) -> factory.newThread(job).start());
  }

  private static ThreadFactory named(String name) {
    // Not that of whichever borrower happens to cause a thread to start.
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    return job -> {
      Thread thread = new Thread(null, job, name, 0, false);
      thread.setContextClassLoader(loader);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Lets the work under way finish, but waits for it no longer than this. */
  void close(long millis) {
    timer.shutdownNow();
    workers.shutdown();
    try {
      workers.awaitTermination(millis, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
