package dev.havuz.jdbc;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notices an application that makes a pool for each request, and so pools nothing. */
final class Churn {
  static final int MOST_POOLS = 20;

  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);
  private static final long WINDOW_NANOS = 60_000_000_000L;
  private static final int MOST_TARGETS = 1000;

  /** Starts in this window, by a hash of the database and user. */
  private final Map<Integer, Integer> starts = new HashMap<>();

  private long windowStart;
  private boolean warned;

  void started(HavuzConfig config, long now) {
    if (isOneTooMany(config, now)) {
      LOG.warn(
          "{} is one of {} pools for the same database and user within a minute. Make one"
              + " HavuzDataSource and share it; a pool for each request saves nothing.",
          config.getPoolName(),
          MOST_POOLS,
          new Throwable("Started here"));
    }
  }

  private synchronized boolean isOneTooMany(HavuzConfig config, long now) {
    if (warned) {
      return false;
    }
    if (starts.isEmpty() || now - windowStart > WINDOW_NANOS || starts.size() > MOST_TARGETS) {
      starts.clear();
      windowStart = now;
    }
    int target =
        Objects.hash(
            config.getJdbcUrl(),
            config.getDataSource(),
            config.getUsername(),
            config.getCatalog(),
            config.getSchema());
    warned = starts.merge(target, 1, Integer::sum) >= MOST_POOLS;
    return warned;
  }
}
