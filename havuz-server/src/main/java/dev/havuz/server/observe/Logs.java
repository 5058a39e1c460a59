package dev.havuz.server.observe;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where the log of the process goes: standard error, {@code logfile} and syslog. */
public final class Logs implements AutoCloseable {
  private final LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
  private final Outlet stderr = new Outlet();
  private final Outlet file = new Outlet();
  private final Outlet syslog = new Outlet();
  private volatile boolean json;

  public Logs(boolean quiet) {
    if (!quiet) {
      stderr.switchTo(
          new StreamTarget(new FileOutputStream(FileDescriptor.err), false, this::layOut));
    }
    Appender appender = new Appender();
    appender.setContext(context);
    appender.start();
    context.reset();
    context.putObject(Logs.class.getName(), this);
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
  }

  /** Turns true once what has been logged so far is in the {@code logfile}, if there is one. */
  public static BooleanSupplier mark() {
    return LoggerFactory.getILoggerFactory() instanceof LoggerContext context
            && context.getObject(Logs.class.getName()) instanceof Logs logs
        ? logs.file.mark()
        : () -> true;
  }

  public void setVerbose(boolean verbose) {
    context.getLogger("dev.havuz").setLevel(verbose ? Level.DEBUG : Level.INFO);
  }

  /** Opens the file afresh, so that one which was rotated away is let go. */
  public void setFile(Optional<Path> path) throws IOException {
    // Not a channel, which an interrupt would close.
    file.switchTo(
        path.isEmpty()
            ? null
            : new StreamTarget(
                new FileOutputStream(path.get().toFile(), true), true, this::layOut));
  }

  /** For standard error and the file. Syslog has a layout of its own. */
  public void setJson(boolean json) {
    this.json = json;
  }

  public void setSyslog(@Nullable LogTarget target) {
    syslog.switchTo(target);
  }

  /** Records why the process cannot start. Standard error is left to the caller. */
  public void fatal(String message) {
    LogLine line = LogLine.now(LogLine.Severity.FATAL, message);
    file.add(line);
    syslog.add(line);
  }

  /** Writes out what is queued. */
  @Override
  public void close() {
    List.of(stderr, file, syslog).forEach(outlet -> outlet.switchTo(null));
  }

  private String layOut(LogLine line) {
    return json ? Json.line(line) : line.withPrefix();
  }

  private static final class Outlet {
    private final AtomicLong dropped = new AtomicLong();
    private @Nullable LogQueue queue;

    synchronized void add(LogLine line) {
      if (queue != null) {
        queue.add(line);
      }
    }

    synchronized BooleanSupplier mark() {
      return queue == null ? () -> true : queue.mark();
    }

    void switchTo(@Nullable LogTarget target) {
      LogQueue previous = swap(target == null ? null : new LogQueue(target, dropped));
      if (previous != null) {
        previous.close();
      }
    }

    private synchronized @Nullable LogQueue swap(@Nullable LogQueue next) {
      LogQueue previous = queue;
      queue = next;
      return previous;
    }
  }

  private final class Appender extends UnsynchronizedAppenderBase<ILoggingEvent> {
    @Override
    protected void append(ILoggingEvent event) {
      LogLine line = LogLine.of(event);
      stderr.add(line);
      file.add(line);
      syslog.add(line);
    }
  }
}
