package dev.havuz.server.observe;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Stands between those who log and one target, with a thread of its own. When the target is stalled
 * or fails, lines are dropped and counted, and the count is written once it works again. Logback's
 * queue drops without a word.
 */
final class LogQueue {
  static final int CAPACITY = 8192;
  private static final int LINES_PER_WRITE = 64;
  private static final long RETRY_MILLIS = 1000;
  private static final long CLOSE_MILLIS = 1000;

  private final LogTarget target;
  private final BlockingQueue<LogLine> queue = new ArrayBlockingQueue<>(CAPACITY);
  private final AtomicLong dropped;
  private final Thread writer = new Thread(this::writeAll, "havuz-log");
  private final AtomicLong queued = new AtomicLong();
  private final AtomicLong handled = new AtomicLong();
  private volatile boolean closed;
  private @Nullable String failure;

  /** A queue that replaces another shares its count of {@code dropped} lines. */
  LogQueue(LogTarget target, AtomicLong dropped) {
    this.target = target;
    this.dropped = dropped;
    writer.setDaemon(true);
    writer.start();
  }

  /** Never waits. */
  void add(LogLine line) {
    (queue.offer(line) ? queued : dropped).incrementAndGet();
  }

  /** Turns true once the lines so far have been written, or given up. */
  BooleanSupplier mark() {
    long mark = queued.get();
    return () -> handled.get() >= mark;
  }

  /** Gives the target a moment to take what is queued. */
  void close() {
    closed = true;
    writer.interrupt();
    try {
      writer.join(CLOSE_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    dropped.addAndGet(queue.drainTo(new ArrayList<>()));
  }

  private void writeAll() {
    while (!closed || !queue.isEmpty()) {
      List<LogLine> lines = take();
      if (!lines.isEmpty() && !write(lines)) {
        dropped.addAndGet(lines.size());
      } else if (dropped.get() > 0) {
        reportDropped();
      }
      handled.addAndGet(lines.size());
    }
    try {
      target.close();
    } catch (IOException e) {
      // Nothing is buffered, so nothing is lost.
    }
  }

  private List<LogLine> take() {
    List<LogLine> lines = new ArrayList<>();
    try {
      LogLine first = queue.poll(RETRY_MILLIS, TimeUnit.MILLISECONDS);
      if (first != null) {
        lines.add(first);
      }
    } catch (InterruptedException closing) {
      closed = true;
    }
    queue.drainTo(lines, LINES_PER_WRITE);
    return lines;
  }

  private void reportDropped() {
    long count = dropped.getAndSet(0);
    String cause = failure == null ? "the log could not take them" : failure;
    if (write(
        List.of(
            LogLine.now(LogLine.Severity.WARNING, count + " log lines were dropped: " + cause)))) {
      failure = null;
    } else {
      dropped.addAndGet(count);
    }
  }

  private boolean write(List<LogLine> lines) {
    try {
      target.write(lines);
      return true;
    } catch (IOException | RuntimeException e) {
      failure = e.getMessage();
      return false;
    }
  }
}
