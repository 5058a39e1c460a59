package dev.havuz.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.havuz.pool.LeakDetector;
import dev.havuz.pool.PoolLimits;
import dev.havuz.pool.PoolStatus;
import dev.havuz.pool.Slot;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What time alone brings about: limits, lifetimes, keep-alives and the search for leaks. */
final class Upkeep implements Runnable {
  static final long PERIOD_MILLIS = 100;

  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);
  private static final Duration NEVER = Duration.ofDays(36_500);
  private static final Duration OVERFLOW_IDLE = Duration.ofSeconds(1);
  private static final Duration LONGEST_RETRY = Duration.ofSeconds(5);

  private final HavuzConfig config;
  private final Lender lender;
  private final Backends backends;
  private final LeakDetector<ConnectionHandle> leaks;

  Upkeep(HavuzConfig config, Lender lender) {
    this.config = config;
    this.lender = lender;
    this.backends = lender.backends;
    this.leaks = new LeakDetector<>(loan -> loan.lentAt, new Holders(config.getPoolName()));
  }

  /** The pool's minimum counts lent connections, and {@code minimumIdle} does not. */
  static PoolLimits limits(HavuzConfig config, int lent, int connections) {
    int size = config.getMaximumPoolSize();
    boolean overflowing = connections > size;
    return new PoolLimits(
        config.capacity(),
        overflowing ? size : Math.min(size, lent + config.getMinimumIdle()),
        0,
        Duration.ZERO,
        Duration.ZERO,
        overflowing ? OVERFLOW_IDLE : duration(config.getIdleTimeout()),
        config.getMaxLifetime() == 0 ? NEVER : duration(config.getMaxLifetime()),
        LONGEST_RETRY,
        NEVER);
  }

  private static Duration duration(long millis) {
    return Duration.ofMillis(Math.min(millis, NEVER.toMillis()));
  }

  @Override
  public void run() {
    try {
      lender.recall();
      PoolStatus status = backends.pool.status();
      backends.pool.configure(
          limits(config, status.lent(), status.connections() - status.closing()));
      long now = System.nanoTime();
      checkSilent(now);
      leaks.inspect(backends.loans(), duration(config.getLeakDetectionThreshold()), now);
    } catch (Throwable e) {
      // The timer never again runs a job that has thrown.
      LOG.error("{}: upkeep failed", config.getPoolName(), e);
    }
  }

  private void checkSilent(long now) {
    long keepalive = MILLISECONDS.toNanos(config.getKeepaliveTime());
    for (Backend backend : backends.all()) {
      backend.flushReset();
      Slot<Backend> slot = backend.slot;
      boolean due = keepalive > 0 && backend.silentNanos(now) >= keepalive;
      if (slot != null && (due || backend.isNearServerTimeout(now))) {
        backends.pool.cleanNow(slot);
      }
    }
  }
}
