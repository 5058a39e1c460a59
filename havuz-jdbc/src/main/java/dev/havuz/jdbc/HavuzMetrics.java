package dev.havuz.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Shows a pool in Micrometer, under HikariCP's names with {@code havuz} for {@code hikaricp}. */
public final class HavuzMetrics implements MeterBinder {
  private static final String PREFIX = "havuz.connections";

  private final HavuzDataSource dataSource;

  public HavuzMetrics(HavuzDataSource dataSource) {
    this.dataSource = dataSource;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Tags tags = Tags.of("pool", dataSource.getPoolName());
    Map<String, ToDoubleFunction<HavuzDataSource>> gauges =
        Map.of(
            "", source -> source.getPoolMXBean().getTotalConnections(),
            ".active", source -> source.getPoolMXBean().getActiveConnections(),
            ".idle", source -> source.getPoolMXBean().getIdleConnections(),
            ".pending", source -> source.getPoolMXBean().getThreadsAwaitingConnection(),
            ".max", HavuzDataSource::getMaximumPoolSize,
            ".min", HavuzDataSource::getMinimumIdle);
    gauges.forEach(
        (name, value) ->
            Gauge.builder(PREFIX + name, dataSource, value).tags(tags).register(registry));
    HavuzPoolMXBean pool = dataSource.getPoolMXBean();
    FunctionTimer.builder(
            PREFIX + ".acquire",
            pool,
            HavuzPoolMXBean::getBorrowCount,
            HavuzPoolMXBean::getWaitTimeMillis,
            MILLISECONDS)
        .tags(tags)
        .register(registry);
    FunctionCounter.builder(PREFIX + ".timeout", pool, HavuzPoolMXBean::getTimeoutCount)
        .tags(tags)
        .register(registry);
  }
}
