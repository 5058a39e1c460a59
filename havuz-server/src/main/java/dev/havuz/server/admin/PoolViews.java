package dev.havuz.server.admin;

import dev.havuz.pool.PoolStatus;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.PooledDatabase;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Client;
import dev.havuz.server.client.Clients;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.PoolMode;
import dev.havuz.server.config.Settings;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.session.Session;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** SHOW POOLS, DATABASES and STATS. */
final class PoolViews {
  private static final int NANOS_PER_MICRO = 1000;

  private record PoolRow(BackendPool pool, PoolStatus status, int waiting, int canceling) {}

  /**
   * One counter's two columns of SHOW STATS.
   *
   * @param per the events over which a time is averaged; null for a rate
   */
  private record Measure(String total, String average, Counter counter, @Nullable Counter per) {}

  private static final List<Measure> MEASURES =
      List.of(
          new Measure(
              "server_assignment_count",
              "server_assignment_count",
              Counter.SERVER_ASSIGNMENTS,
              null),
          new Measure("xact_count", "xact_count", Counter.TRANSACTIONS, null),
          new Measure("query_count", "query_count", Counter.QUERIES, null),
          new Measure("received", "recv", Counter.BYTES_RECEIVED, null),
          new Measure("sent", "sent", Counter.BYTES_SENT, null),
          new Measure("xact_time", "xact_time", Counter.TRANSACTION_TIME, Counter.TRANSACTIONS),
          new Measure("query_time", "query_time", Counter.QUERY_TIME, Counter.QUERIES),
          new Measure("wait_time", "wait_time", Counter.WAIT_TIME, Counter.SERVER_ASSIGNMENTS),
          new Measure("client_parse_count", "client_parse_count", Counter.CLIENT_PARSES, null),
          new Measure("server_parse_count", "server_parse_count", Counter.SERVER_PARSES, null),
          new Measure("bind_count", "bind_count", Counter.BINDS, null));

  private PoolViews() {}

  static Table<?> pools(Pools pools, Clients clients) {
    Map<BackendPool, Integer> waiting = new HashMap<>();
    for (Client client : clients.all()) {
      Session session = client.session();
      if (session != null && session.status().waiting()) {
        waiting.merge(client.pool(), 1, Integer::sum);
      }
    }
    List<PoolRow> rows =
        pools.pools().stream()
            .sorted(Comparator.comparing(BackendPool::toString))
            .map(
                pool ->
                    new PoolRow(
                        pool,
                        pool.slots().status(),
                        waiting.getOrDefault(pool, 0),
                        (int) pool.backends().stream().filter(Backend::isBeingCanceled).count()))
            .filter(row -> !row.pool().isObsolete() || row.status().connections() > 0)
            .toList();
    return new Table<>(rows)
        .text("database", row -> row.pool().database().name())
        .text("user", row -> row.pool().user())
        .integer("cl_active", row -> Math.max(0, row.pool().clients() - row.waiting()))
        .integer("cl_waiting", PoolRow::waiting)
        .integer("cl_active_cancel_req", PoolRow::canceling)
        // A cancel takes no slot, and a check runs only once a backend has been lent.
        .integer("cl_waiting_cancel_req", row -> 0)
        .integer("sv_active", row -> Math.max(0, row.status().lent() - row.canceling()))
        .integer("sv_active_cancel", PoolRow::canceling)
        .integer("sv_being_canceled", PoolRow::canceling)
        .integer("sv_idle", row -> row.status().idle())
        .integer("sv_used", row -> 0)
        .integer("sv_tested", row -> row.status().cleaning())
        .integer("sv_login", row -> row.status().opening())
        .integer("maxwait", row -> row.status().longestWait().toSeconds())
        .integer("maxwait_us", row -> row.status().longestWait().toNanosPart() / NANOS_PER_MICRO)
        .text("pool_mode", row -> row.pool().settings().mode())
        .text("load_balance_hosts", row -> null)
        .endingWith(
            Map.of(
                "database",
                Database.CONSOLE,
                "user",
                Database.CONSOLE,
                "cl_active",
                onConsole(clients),
                "pool_mode",
                PoolMode.STATEMENT));
  }

  static Table<?> databases(Pools pools, Clients clients, Control control) {
    Config config = control.config();
    Map<PooledDatabase, Integer> joined = new HashMap<>();
    pools.pools().forEach(pool -> joined.merge(pool.database(), pool.clients(), Integer::sum));
    return new Table<>(pools.databases())
        .text("name", PooledDatabase::name)
        .text("host", db -> db.entry().host())
        .integer("port", db -> db.entry().target().port())
        .text("database", db -> db.entry().target().dbname())
        .text("force_user", db -> db.entry().target().forcedUser())
        .integer("pool_size", db -> config.get(Settings.DEFAULT_POOL_SIZE, db.entry(), null))
        .integer("min_pool_size", db -> config.get(Settings.MIN_POOL_SIZE, db.entry(), null))
        .integer(
            "reserve_pool_size", db -> config.get(Settings.RESERVE_POOL_SIZE, db.entry(), null))
        .integer(
            "server_lifetime",
            db -> config.get(Settings.SERVER_LIFETIME, db.entry(), null).toSeconds())
        .text("pool_mode", db -> db.entry().override(Settings.POOL_MODE))
        .text("load_balance_hosts", db -> null)
        .integer("max_connections", db -> config.get(Settings.MAX_DB_CONNECTIONS, db.entry(), null))
        .integer("current_connections", PooledDatabase::connections)
        .integer("max_client_connections", db -> 0)
        .integer("current_client_connections", db -> joined.getOrDefault(db, 0))
        .integer("paused", db -> db.isPaused() ? 1 : 0)
        .integer("disabled", db -> 0)
        .endingWith(
            Map.of(
                "name",
                Database.CONSOLE,
                "port",
                control.port(),
                "database",
                Database.CONSOLE,
                "force_user",
                Database.CONSOLE,
                "pool_mode",
                PoolMode.STATEMENT,
                "current_client_connections",
                onConsole(clients)));
  }

  private static long onConsole(Clients clients) {
    return clients.all().stream()
        .filter(client -> client.isLoggedIn() && client.database().equals(Database.CONSOLE))
        .count();
  }

  static Table<?> stats(Pools pools) {
    Table<PooledDatabase> table =
        new Table<>(pools.databases()).text("database", PooledDatabase::name);
    for (Measure measure : MEASURES) {
      int unit = measure.per() == null ? 1 : NANOS_PER_MICRO;
      table.numeric("total_" + measure.total(), db -> db.stats().total(measure.counter()) / unit);
    }
    for (Measure measure : MEASURES) {
      Counter per = measure.per();
      table.numeric(
          "avg_" + measure.average(),
          db ->
              per == null
                  ? db.stats().perSecond(measure.counter())
                  : db.stats().perEvent(measure.counter(), per) / NANOS_PER_MICRO);
    }
    return table;
  }
}
