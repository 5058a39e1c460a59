package dev.havuz.server.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.FileAppender;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where the log of the process goes: standard error, and {@code logfile}. Each has a thread and a
 * bounded queue of its own, and loses lines rather than stall an event loop.
 */
public final class Logs implements AutoCloseable {
  private static final int QUEUED_LINES = 8192;

  private final LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
  private final ch.qos.logback.classic.Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
  private @Nullable AsyncAppender file;

  public Logs(boolean quiet) {
    context.reset();
    root.setLevel(Level.WARN);
    if (!quiet) {
      ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
      console.setTarget("System.err");
      root.addAppender(queued(start(console)));
    }
  }

  /** Sets the level, and opens the file afresh so that one which was rotated away is let go. */
  public synchronized void configure(Optional<Path> logfile, boolean verbose) throws IOException {
    AsyncAppender previous = file;
    file = logfile.isPresent() ? queued(open(logfile.get())) : null;
    if (file != null) {
      root.addAppender(file);
    }
    if (previous != null) {
      root.detachAppender(previous);
      previous.stop();
    }
    context.getLogger("dev.havuz").setLevel(verbose ? Level.DEBUG : Level.INFO);
  }

  /** Writes out what is queued. */
  @Override
  public void close() {
    context.stop();
  }

  private FileAppender<ILoggingEvent> open(Path path) throws IOException {
    FileAppender<ILoggingEvent> appender = new FileAppender<>();
    // The appender keeps the cause of a failure to itself.
    Files.newOutputStream(path, StandardOpenOption.CREATE, StandardOpenOption.APPEND).close();
    appender.setFile(path.toString());
    return start(appender);
  }

  private <A extends OutputStreamAppender<ILoggingEvent>> A start(A appender) {
    LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
    encoder.setLayout(new LogLayout());
    encoder.setCharset(UTF_8);
    appender.setContext(context);
    appender.setEncoder(encoder);
    appender.start();
    return appender;
  }

  private AsyncAppender queued(OutputStreamAppender<ILoggingEvent> target) {
    AsyncAppender queue = new AsyncAppender();
    queue.setContext(context);
    queue.setQueueSize(QUEUED_LINES);
    queue.setNeverBlock(true);
    queue.addAppender(target);
    queue.start();
    return queue;
  }
}
