package dev.havuz.server.admin;

import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Stats;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** SHOW STATS, STATS_TOTALS, STATS_AVERAGES and TOTALS, and the line for the log. */
final class StatsViews {
  private static final int NANOS_PER_MICRO = 1000;

  /** A counter, under the names that the views have for it. */
  private enum Measure {
    ASSIGNMENTS(Counter.SERVER_ASSIGNMENTS, "server_assignment_count"),
    TRANSACTIONS(Counter.TRANSACTIONS, "xact_count"),
    QUERIES(Counter.QUERIES, "query_count"),
    RECEIVED(
        Counter.BYTES_RECEIVED,
        "received",
        "recv",
        "bytes_received",
        "bytes_received",
        "client_bytes"),
    SENT(Counter.BYTES_SENT, "sent", "sent", "bytes_sent", "bytes_sent", "server_bytes"),
    TRANSACTION_TIME(Counter.TRANSACTION_TIME, "xact_time"),
    QUERY_TIME(Counter.QUERY_TIME, "query_time"),
    WAIT_TIME(Counter.WAIT_TIME, "wait_time"),
    CLIENT_PARSES(Counter.CLIENT_PARSES, "client_parse_count", "ps_"),
    SERVER_PARSES(Counter.SERVER_PARSES, "server_parse_count", "ps_"),
    BINDS(Counter.BINDS, "bind_count", "ps_"),
    LOGINS(Counter.CLIENT_LOGINS, "client_login_count", "");

    final Counter counter;
    final String totalInStats;
    final String averageInStats;
    final String inStatsTotals;
    final String inStatsAverages;
    final String inTotals;

    Measure(Counter counter, String name) {
      this(counter, name, name, name, name, name);
    }

    Measure(Counter counter, String name, String prefixInTotals) {
      this(counter, name, name, name, "avg_" + name, prefixInTotals + name);
    }

    Measure(
        Counter counter,
        String totalInStats,
        String averageInStats,
        String inStatsTotals,
        String inStatsAverages,
        String inTotals) {
      this.counter = counter;
      this.totalInStats = totalInStats;
      this.averageInStats = averageInStats;
      this.inStatsTotals = inStatsTotals;
      this.inStatsAverages = inStatsAverages;
      this.inTotals = inTotals;
    }

    long total(Stats stats) {
      return stats.total(counter) / (per() == null ? 1 : NANOS_PER_MICRO);
    }

    long average(Stats stats) {
      Counter per = per();
      return per == null
          ? stats.perSecond(counter)
          : stats.perEvent(counter, per) / NANOS_PER_MICRO;
    }

    /** The events over which a time is averaged; null for a rate. */
    private @Nullable Counter per() {
      return switch (this) {
        case TRANSACTION_TIME -> Counter.TRANSACTIONS;
        case QUERY_TIME -> Counter.QUERIES;
        case WAIT_TIME -> Counter.SERVER_ASSIGNMENTS;
        default -> null;
      };
    }
  }

  /** Totals and averages of each group come before the next, so that older columns stay put. */
  private static final List<Set<Measure>> GROUPS =
      List.of(EnumSet.range(Measure.ASSIGNMENTS, Measure.BINDS), EnumSet.of(Measure.LOGINS));

  private StatsViews() {}

  static Table<?> stats(Statistics statistics) {
    Table<Map.Entry<String, Stats>> table = byDatabase(statistics);
    for (Set<Measure> group : GROUPS) {
      group.forEach(measure -> add(table, "total_" + measure.totalInStats, measure::total));
      group.forEach(measure -> add(table, "avg_" + measure.averageInStats, measure::average));
    }
    return table;
  }

  static Table<?> statsTotals(Statistics statistics) {
    Table<Map.Entry<String, Stats>> table = byDatabase(statistics);
    for (Measure measure : Measure.values()) {
      add(table, measure.inStatsTotals, measure::total);
    }
    return table;
  }

  static Table<?> statsAverages(Statistics statistics) {
    Table<Map.Entry<String, Stats>> table = byDatabase(statistics);
    for (Measure measure : Measure.values()) {
      add(table, measure.inStatsAverages, measure::average);
    }
    return table;
  }

  static Table<?> totals(Statistics statistics) {
    Stats sum = statistics.sum();
    Map<String, Long> rows = new LinkedHashMap<>();
    for (Set<Measure> group : GROUPS) {
      group.forEach(measure -> rows.put("total_" + measure.inTotals, measure.total(sum)));
      group.forEach(measure -> rows.put("avg_" + measure.inTotals, measure.average(sum)));
    }
    return Table.of(rows, "name", "value", ColumnType.NUMERIC);
  }

  static String summary(Stats sum) {
    return String.format(
        Locale.ROOT,
        "stats: %d xacts/s, %d queries/s, %d client parses/s, %d server parses/s, %d binds/s, in %d B/s, out %d B/s, xact %d us, query %d us, wait %d us",
        Measure.TRANSACTIONS.average(sum),
        Measure.QUERIES.average(sum),
        Measure.CLIENT_PARSES.average(sum),
        Measure.SERVER_PARSES.average(sum),
        Measure.BINDS.average(sum),
        Measure.RECEIVED.average(sum),
        Measure.SENT.average(sum),
        Measure.TRANSACTION_TIME.average(sum),
        Measure.QUERY_TIME.average(sum),
        Measure.WAIT_TIME.average(sum));
  }

  private static Table<Map.Entry<String, Stats>> byDatabase(Statistics statistics) {
    return new Table<>(List.copyOf(statistics.byDatabase().entrySet()))
        .text("database", Map.Entry::getKey);
  }

  private static void add(
      Table<Map.Entry<String, Stats>> table, String name, ToLongFunction<Stats> figure) {
    table.add(name, ColumnType.NUMERIC, row -> figure.applyAsLong(row.getValue()));
  }
}
