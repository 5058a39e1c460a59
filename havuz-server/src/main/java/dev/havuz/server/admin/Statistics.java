package dev.havuz.server.admin;

import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Settings;
import dev.havuz.server.observe.Stats;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The counters of all databases and of the console, and the periods over which they average. */
public final class Statistics {
  private static final Logger LOG = LoggerFactory.getLogger(Statistics.class);

  private final Pools pools;
  private final Stats console = new Stats();
  private long periodStart = System.nanoTime();

  public Statistics(Pools pools) {
    this.pools = pools;
  }

  /** Ends the period if it is over, and then returns its summary. For one thread only. */
  public Optional<String> tick(Config config) {
    long now = System.nanoTime();
    long length = now - periodStart;
    if (length < config.get(Settings.STATS_PERIOD).toNanos()) {
      return Optional.empty();
    }
    periodStart = now;
    byDatabase().values().forEach(stats -> stats.endPeriod(length));
    String summary = StatsViews.summary(sum());
    if (config.get(Settings.LOG_STATS)) {
      LOG.info("{}", summary);
    }
    return Optional.of(summary);
  }

  Stats console() {
    return console;
  }

  public SortedMap<String, Stats> byDatabase() {
    SortedMap<String, Stats> all = new TreeMap<>(Map.of(Database.CONSOLE, console));
    pools.databases().forEach(database -> all.put(database.name(), database.stats()));
    return all;
  }

  public Stats sum() {
    return Stats.sum(byDatabase().values());
  }
}
