package dev.havuz.server.backend;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Settings;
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
    if (isCapped(pool)) {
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

  /** Whether one more connection would break a promise to the server. */
  private static boolean isCapped(BackendPool pool) {
    Config config = pool.settings().config();
    Database entry = pool.settings().database();
    int ofDatabase = config.get(Settings.MAX_DB_CONNECTIONS, entry, null);
    int ofUser = config.get(Settings.MAX_USER_CONNECTIONS, entry, pool.user());
    int usersNow =
        pool.pools().pools().stream()
            .filter(other -> other.user().equals(pool.user()))
            .mapToInt(other -> other.slots().status().connections())
            .sum();
    return (ofDatabase > 0 && pool.database().connections() >= ofDatabase)
        || (ofUser > 0 && usersNow >= ofUser);
  }
}
