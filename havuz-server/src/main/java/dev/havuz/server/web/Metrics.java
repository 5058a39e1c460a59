package dev.havuz.server.web;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.admin.Version;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Distribution;
import dev.havuz.server.observe.ErrorCause;
import dev.havuz.server.observe.Stats;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Collects the metrics when they are asked for. Those that pgbouncer_exporter has carry its names
 * and labels. Databases and pools beyond a limit are added up under {@value #OTHER}.
 */
final class Metrics {
  private static final String OTHER = "(other)";
  private static final double NANOS = 1e9;

  private record Column(String column, String metric, String help) {}

  private record Total(Counter counter, double unit, String metric, String help) {}

  private static final List<Column> POOLS =
      List.of(
          new Column("cl_active", "client_active_connections", "Clients that are not waiting."),
          new Column(
              "cl_waiting", "client_waiting_connections", "Clients that wait for a backend."),
          new Column(
              "cl_active_cancel_req",
              "client_active_cancel_connections",
              "Cancel requests that have been passed on."),
          new Column(
              "cl_waiting_cancel_req",
              "client_waiting_cancel_connections",
              "Cancel requests not yet passed on."),
          new Column("sv_active", "server_active_connections", "Backends that are lent."),
          new Column(
              "sv_active_cancel",
              "server_active_cancel_connections",
              "Connections that carry a cancel request."),
          new Column(
              "sv_being_canceled",
              "server_being_canceled_connections",
              "Backends with a cancel request on its way."),
          new Column("sv_idle", "server_idle_connections", "Backends that are free."),
          new Column("sv_used", "server_used_connections", "Backends that await a check."),
          new Column("sv_tested", "server_testing_connections", "Backends that are being cleaned."),
          new Column("sv_login", "server_login_connections", "Backends that are logging in."));

  private static final List<Column> DATABASES =
      List.of(
          new Column("pool_size", "pool_size", "The most backends of one pool."),
          new Column("reserve_pool_size", "reserve_pool", "The most further backends of one pool."),
          new Column("max_connections", "max_connections", "The most backends of the database."),
          new Column("current_connections", "current_connections", "Backends of the database."),
          new Column("paused", "paused", "Whether the database is paused."),
          new Column("disabled", "disabled", "Whether the database refuses new clients."));

  private static final List<Column> LISTS =
      List.of(
          new Column("databases", "databases", "Databases."),
          new Column("users", "users", "Users."),
          new Column("pools", "pools", "Pools."),
          new Column("free_clients", "free_clients", "Always 0."),
          new Column("used_clients", "used_clients", "Client connections."),
          new Column("login_clients", "login_clients", "Clients that are logging in."),
          new Column("free_servers", "free_servers", "Always 0."),
          new Column("used_servers", "used_servers", "Backends."),
          new Column("dns_names", "cached_dns_names", "Host names in the cache."),
          new Column("dns_zones", "cached_dns_zones", "Zones in the cache."),
          new Column("dns_queries", "in_flight_dns_queries", "Always 0."));

  private static final List<Total> TOTALS =
      List.of(
          new Total(Counter.QUERIES, 1, "queries_pooled", "Requests answered."),
          new Total(Counter.TRANSACTIONS, 1, "sql_transactions_pooled", "Transactions ended."),
          new Total(Counter.BYTES_RECEIVED, 1, "received_bytes", "Bytes from clients."),
          new Total(Counter.BYTES_SENT, 1, "sent_bytes", "Bytes to clients."),
          new Total(
              Counter.WAIT_TIME, NANOS, "client_wait_seconds", "Time spent waiting for backends."),
          new Total(
              Counter.QUERY_TIME, NANOS, "queries_duration_seconds", "Time spent in requests."),
          new Total(
              Counter.TRANSACTION_TIME,
              NANOS,
              "server_in_transaction_seconds",
              "Time spent in transactions."),
          new Total(Counter.CLIENT_PARSES, 1, "client_parses", "Statements that clients prepared."),
          new Total(Counter.SERVER_PARSES, 1, "server_parses", "Statements prepared on backends."),
          new Total(Counter.BINDS, 1, "binds", "Runs of prepared statements."));

  private final Sources sources;
  private final Names<String> databases;
  private final Names<Labels> pools;

  /**
   * What is under {@link #OTHER}, and what was: its counters must not fall when a database goes.
   */
  private List<Stats> others = List.of();

  private Stats departed = new Stats();

  /** With a {@code limit} of 0, no name is given away. */
  Metrics(Sources sources, int limit) {
    this.sources = sources;
    this.databases = new Names<>(limit);
    this.pools = new Names<>(limit);
  }

  synchronized Page scrape() {
    Exposition out = new Exposition();
    Map<String, Long> queries = addTotals(out);
    addDatabases(out);
    addPools(out, queries);
    addProcess(out);
    addTrouble(out);
    return out.toPage();
  }

  /** Returns how many requests each database has had. */
  private Map<String, Long> addTotals(Exposition out) {
    Map<String, Stats> all = sources.statistics().byDatabase();
    Map<String, Long> queries = new HashMap<>();
    all.forEach((name, stats) -> queries.put(name, stats.total(Counter.QUERIES)));
    databases.update(busiestFirst(all.keySet(), name -> name, queries));
    Map<Labels, Stats> series = fold(all);
    for (Total total : TOTALS) {
      // The exporter has had both prefixes, and there are dashboards for each.
      for (String prefix : List.of("pgbouncer_stats_", "pgbouncer_stats_totals_")) {
        out.counter(
            prefix + total.metric(),
            total.help(),
            series,
            stats -> stats.total(total.counter()) / total.unit());
      }
    }
    out.counter(
        "havuz_query_errors",
        "Errors passed on from servers.",
        series,
        stats -> stats.total(Counter.QUERY_ERRORS));
    out.histogram(
        "havuz_wait_duration_seconds",
        "Waits for a backend.",
        series,
        Distribution.WAIT_TIME,
        NANOS);
    out.histogram(
        "havuz_query_duration_seconds",
        "Requests, without the wait.",
        series,
        Distribution.QUERY_TIME,
        NANOS);
    out.histogram(
        "havuz_transaction_duration_seconds",
        "Transactions.",
        series,
        Distribution.TRANSACTION_TIME,
        NANOS);
    out.histogram(
        "havuz_batch_size",
        "Reads sent to a backend together.",
        series,
        Distribution.BATCH_SIZE,
        1);
    return queries;
  }

  private Map<Labels, Stats> fold(Map<String, Stats> all) {
    Map<Labels, Stats> series = new HashMap<>();
    List<Stats> unnamed = new ArrayList<>();
    all.forEach(
        (name, stats) -> {
          if (databases.has(name)) {
            series.put(Labels.of("database", name), stats);
          } else {
            unnamed.add(stats);
          }
        });
    Set<Stats> gone = new HashSet<>(others);
    unnamed.forEach(gone::remove);
    gone.add(departed);
    departed = Stats.sum(gone);
    others = unnamed;
    if (!unnamed.isEmpty()) {
      series.put(Labels.of("database", OTHER), Stats.sum(List.of(departed, Stats.sum(unnamed))));
    }
    return series;
  }

  private void addDatabases(Exposition out) {
    Map<Labels, List<Map<String, @Nullable Object>>> series =
        sources.console().records("databases").stream()
            .collect(
                Collectors.groupingBy(
                    row ->
                        databases.has(text(row, "name"))
                            ? labels(
                                row, "name", "host", "port", "database", "force_user", "pool_mode")
                            : Labels.of("name", OTHER, "database", OTHER)));
    addColumns(out, "pgbouncer_databases_", DATABASES, series);
  }

  private void addPools(Exposition out, Map<String, Long> queries) {
    List<Map<String, @Nullable Object>> rows = sources.console().records("pools");
    List<Labels> present =
        rows.stream().map(row -> labels(row, "database", "user")).distinct().toList();
    pools.update(busiestFirst(present, pool -> requireNonNull(pool.get("database")), queries));
    Map<Labels, List<Map<String, @Nullable Object>>> series =
        rows.stream()
            .collect(Collectors.groupingBy(row -> poolLabels(labels(row, "database", "user"))));
    addColumns(out, "pgbouncer_pools_", POOLS, series);
    out.gauge(
        "pgbouncer_pools_client_maxwait_seconds",
        "How long the first client in the queue has waited.",
        series,
        group ->
            group.stream()
                .mapToDouble(row -> number(row, "maxwait") + number(row, "maxwait_us") / 1e6)
                .max()
                .orElse(0));
    Map<Labels, Integer> sizes = new HashMap<>();
    for (BackendPool pool : sources.pools().pools()) {
      Labels labels = Labels.of("database", pool.database().name(), "user", pool.user());
      sizes.merge(
          poolLabels(labels),
          pool.isObsolete() ? 0 : pool.settings().limits().size(),
          Integer::sum);
    }
    out.gauge(
        "havuz_pool_size",
        "The most backends of the pool, without its reserve.",
        sizes,
        Integer::doubleValue);
  }

  private void addProcess(Exposition out) {
    Config config = sources.control().config();
    out.gauge("pgbouncer_up", "Always 1.", 1);
    out.info("pgbouncer_version", "The version.", Labels.of("version", Version.FULL));
    out.gauge(
        "pgbouncer_config_max_client_connections",
        "max_client_conn.",
        config.get(Settings.MAX_CLIENT_CONN));
    out.gauge(
        "pgbouncer_config_max_user_connections",
        "max_user_connections.",
        config.get(Settings.MAX_USER_CONNECTIONS));
    Map<String, Double> lists = new HashMap<>();
    sources
        .console()
        .records("lists")
        .forEach(row -> lists.put(text(row, "list"), number(row, "items")));
    LISTS.forEach(
        list ->
            out.gauge(
                "pgbouncer_" + list.metric(),
                list.help(),
                requireNonNull(lists.get(list.column()))));
  }

  private void addTrouble(Exposition out) {
    Map<Labels, ErrorCause> causes =
        Stream.of(ErrorCause.values())
            .collect(
                Collectors.toMap(cause -> Labels.of("cause", cause.toString()), cause -> cause));
    out.counter(
        "havuz_client_errors",
        "Clients that Havuz ended with an error.",
        causes,
        sources.clients().errors()::of);
    Map<Labels, Long> pins =
        sources.pools().pools().stream()
            .flatMap(pool -> pool.backends().stream())
            .flatMap(backend -> Stream.ofNullable(backend.pin()))
            .flatMap(pin -> Stream.of(pin.reason().split(", ")))
            .collect(
                Collectors.groupingBy(
                    reason -> Labels.of("reason", reason), Collectors.counting()));
    out.gauge(
        "havuz_pinned_backends",
        "Pinned backends. One may have several reasons.",
        pins,
        Long::doubleValue);
    out.gauge("havuz_leaks", "The rows of SHOW LEAKS.", sources.console().records("leaks").size());
  }

  private Labels poolLabels(Labels own) {
    return pools.has(own) ? own : Labels.of("database", OTHER, "user", OTHER);
  }

  private static <K> List<K> busiestFirst(
      Collection<K> keys, Function<K, String> database, Map<String, Long> queries) {
    return keys.stream()
        .sorted(Comparator.comparingLong(key -> -queries.getOrDefault(database.apply(key), 0L)))
        .toList();
  }

  private static void addColumns(
      Exposition out,
      String prefix,
      List<Column> columns,
      Map<Labels, List<Map<String, @Nullable Object>>> series) {
    for (Column column : columns) {
      out.gauge(
          prefix + column.metric(),
          column.help(),
          series,
          group -> group.stream().mapToDouble(row -> number(row, column.column())).sum());
    }
  }

  private static Labels labels(Map<String, @Nullable Object> row, String... columns) {
    return Labels.of(
        List.of(columns), Stream.of(columns).map(column -> text(row, column)).toList());
  }

  private static String text(Map<String, @Nullable Object> row, String column) {
    return Objects.toString(row.get(column), "");
  }

  private static double number(Map<String, @Nullable Object> row, String column) {
    return ((Number) requireNonNull(row.get(column), column)).doubleValue();
  }
}
