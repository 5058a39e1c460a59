package dev.havuz.server.admin;

import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.PooledDatabase;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Host;
import dev.havuz.server.routing.Cluster;
import dev.havuz.server.routing.HostStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** SHOW HOSTS. */
final class HostViews {
  private record Row(PooledDatabase database, HostStatus status, long connections) {}

  private HostViews() {}

  static Table<?> hosts(Pools pools) {
    List<Row> rows = new ArrayList<>();
    for (PooledDatabase database : pools.databases()) {
      if (database.topology() instanceof Cluster cluster) {
        List<Host> connected =
            pools.poolsOf(database).stream()
                .flatMap(pool -> pool.backends().stream())
                .map(Backend::host)
                .toList();
        cluster
            .status()
            .forEach(
                status ->
                    rows.add(
                        new Row(
                            database, status, Collections.frequency(connected, status.host()))));
      }
    }
    return new Table<>(rows)
        .text("database", row -> row.database().name())
        .text("host", row -> row.status().host().name())
        .integer("port", row -> row.status().host().port())
        .text("role", row -> row.status().role())
        .text("health", row -> row.status().health())
        .add("timeline", ColumnType.INT8, row -> row.status().timeline())
        .text("position", row -> row.status().position())
        .add("lag_ms", ColumnType.INT8, row -> millis(row.status().lag()))
        .integer("connections", Row::connections)
        .add("requests", ColumnType.INT8, row -> row.status().requests())
        .text("error", row -> row.status().fault());
  }

  private static @Nullable Long millis(@Nullable Duration lag) {
    return lag == null ? null : lag.toMillis();
  }
}
