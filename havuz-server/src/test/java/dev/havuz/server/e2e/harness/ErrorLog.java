package dev.havuz.server.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import io.netty.buffer.ByteBufAllocator;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/** Collects what is logged at ERROR level, which is also how Netty reports a leaked buffer. */
final class ErrorLog extends AppenderBase<ILoggingEvent> {
  private static final long COLLECTION_TIMEOUT_MILLIS = 5_000;

  private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
  private final List<String> errors = new CopyOnWriteArrayList<>();

  /** Starts to collect. Call it again after anything that may have configured logging anew. */
  void attach() {
    setContext(root.getLoggerContext());
    start();
    root.addAppender(this);
  }

  void detach() {
    root.detachAppender(this);
  }

  /** Returns the errors so far, and forgets them. */
  List<String> take() {
    List<String> taken = new ArrayList<>(errors);
    taken.forEach(errors::remove);
    return taken;
  }

  void assertClean() {
    reportLeaks();
    assertThat(take()).as("errors in the pooler's log").isEmpty();
  }

  @Override
  protected void append(ILoggingEvent event) {
    if (event.getLevel().isGreaterOrEqual(Level.ERROR)) {
      IThrowableProxy cause = event.getThrowableProxy();
      errors.add(
          event.getFormattedMessage()
              + (cause == null ? "" : "\n" + ThrowableProxyUtil.asString(cause)));
    }
  }

  /** Netty notices a leak only at the first allocation after the buffer has been collected. */
  private static void reportLeaks() {
    ReferenceQueue<Object> collected = new ReferenceQueue<>();
    Reference<Object> marker = new WeakReference<>(new Object(), collected);
    System.gc();
    try {
      collected.remove(COLLECTION_TIMEOUT_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      Reference.reachabilityFence(marker);
    }
    ByteBufAllocator.DEFAULT.directBuffer(1).release();
  }
}
