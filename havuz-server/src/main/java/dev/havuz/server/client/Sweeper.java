package dev.havuz.server.client;

import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Connection;
import dev.havuz.server.session.Watch;
import io.netty.channel.EventLoop;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Has each session's {@link Watch} look at it on its own loop, whenever that could matter. */
final class Sweeper {
  private static final long PERIOD_MILLIS = 100;

  private final Pools pools;
  private final Supplier<Config> config;
  private final Map<EventLoop, Lane> lanes = new ConcurrentHashMap<>();

  private static final class Lane implements Runnable {
    final Map<Connection, Watch> watches = new ConcurrentHashMap<>();

    /** A loop that is behind gets no second sweep queued. */
    final AtomicBoolean due = new AtomicBoolean();

    @Override
    public void run() {
      due.set(false);
      long now = System.nanoTime();
      watches.forEach((connection, watch) -> connection.run(() -> watch.look(now)));
    }
  }

  Sweeper(Pools pools, Supplier<Config> config) {
    this.pools = pools;
    this.config = config;
  }

  void start() {
    pools.every(PERIOD_MILLIS, this::sweep);
  }

  void add(Connection connection, Watch watch) {
    laneOf(connection).watches.put(connection, watch);
  }

  void remove(Connection connection) {
    laneOf(connection).watches.remove(connection);
  }

  private Lane laneOf(Connection connection) {
    return lanes.computeIfAbsent(connection.loop(), loop -> new Lane());
  }

  private void sweep() {
    if (isNeeded(config.get())) {
      lanes.forEach(
          (loop, lane) -> {
            if (!lane.watches.isEmpty() && lane.due.compareAndSet(false, true)) {
              loop.execute(lane);
            }
          });
    }
  }

  /** With the default settings, only a client that is kept waiting needs a look. */
  private boolean isNeeded(Config current) {
    return current.get(Settings.SERVER_FAST_CLOSE)
        || Watch.TIMEOUTS.stream()
            .anyMatch(timeout -> !current.get(timeout).isZero() || current.hasUserOverride(timeout))
        || pools.pools().stream()
            .anyMatch(pool -> pool.slots().status().longestWait().toMillis() >= PERIOD_MILLIS);
  }
}
