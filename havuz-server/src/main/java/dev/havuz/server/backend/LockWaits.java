package dev.havuz.server.backend;

import dev.havuz.server.config.Host;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What only the server knows of a pool's busy backends.
 *
 * @param running how many are running a statement
 * @param locked how many of those wait for a lock
 * @param blockers the server's pids of some sessions that they wait for
 */
public record LockWaits(int running, int locked, List<String> blockers) {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);
  private static final int MAX_BLOCKERS = 5;
  private static final String SQL =
      """
      SET search_path = pg_catalog;
      SELECT CASE WHEN wait_event_type = 'Lock' THEN array_to_string(pg_blocking_pids(pid), ',') END
      FROM pg_stat_activity WHERE state = 'active' AND pid IN (%s)""";

  /** Asks this backend's host about the pool's backends there. Empty if it cannot be asked. */
  public static CompletableFuture<Optional<LockWaits>> around(Backend backend) {
    BackendPool pool = backend.pool();
    if (pool.slots().isCapped()) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    Host host = backend.host();
    String pids =
        Stream.concat(Stream.of(backend), pool.backends().stream())
            .filter(each -> each.host().equals(host))
            .map(each -> Integer.toString(each.pid()))
            .collect(Collectors.joining(","));
    return SideQuery.ask(pool, host, SQL.formatted(pids), TIMEOUT)
        .handle((rows, failure) -> Optional.ofNullable(rows).map(LockWaits::of));
  }

  private static LockWaits of(List<List<@Nullable String>> rows) {
    List<String> waits = rows.stream().flatMap(row -> Stream.ofNullable(row.get(0))).toList();
    List<String> blockers =
        waits.stream()
            .flatMap(pids -> Stream.of(pids.split(",")))
            .filter(pid -> !pid.isEmpty())
            .distinct()
            .limit(MAX_BLOCKERS)
            .toList();
    return new LockWaits(rows.size(), waits.size(), blockers);
  }
}
