package dev.havuz.server.backend;

import dev.havuz.server.config.Host;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
      SELECT count(*), count(*) FILTER (WHERE wait_event_type = 'Lock'),
        string_agg(array_to_string(pg_blocking_pids(pid), ','), ',') FILTER (WHERE wait_event_type = 'Lock')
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
    return ask(pool, host, SQL.formatted(pids));
  }

  /** The link takes no slot, and so gets through when the pool is stuck. */
  private static CompletableFuture<Optional<LockWaits>> ask(
      BackendPool pool, Host host, String sql) {
    CompletableFuture<Optional<LockWaits>> result = new CompletableFuture<>();
    HostLink.Login login =
        new HostLink.Login(
            pool.settings(),
            pool.user(),
            pool.credentials(),
            Map.of(
                "database", pool.settings().target().dbname(), "application_name", "havuz advice"));
    EventLoop loop = pool.pools().ownLoop();
    HostLink link =
        new HostLink(
            pool.pools(), host, loop, () -> login, cause -> result.complete(Optional.empty()));
    result.thenRun(link::close);
    loop.execute(() -> link.ask(sql, TIMEOUT, row -> result.complete(Optional.of(of(row)))));
    return result;
  }

  private static LockWaits of(List<@Nullable String> row) {
    List<String> blockers =
        Stream.of(Objects.requireNonNullElse(row.get(2), "").split(","))
            .filter(pid -> !pid.isEmpty())
            .distinct()
            .limit(MAX_BLOCKERS)
            .toList();
    return new LockWaits(
        Integer.parseInt(String.valueOf(row.get(0))),
        Integer.parseInt(String.valueOf(row.get(1))),
        blockers);
  }
}
