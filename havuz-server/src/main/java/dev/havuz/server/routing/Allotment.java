package dev.havuz.server.routing;

import static java.util.Objects.requireNonNull;

import dev.havuz.pool.Cap;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.HostLink;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Settings;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This process's part of one server's connections. Each place is an advisory lock on that server,
 * and a process holds a lock for every connection that it may have. It shows its demand as the key
 * of a shared lock, by which the others also know that it is there. It runs on one loop.
 *
 * <p>The locks go when their session does, while the connections may stay. So they are a lease: a
 * process that has not got its locks back in time closes its connections, and for longer than that
 * nobody takes more places after a member has vanished, or after having been unable to see that.
 */
final class Allotment {
  private static final Logger LOG = LoggerFactory.getLogger(Allotment.class);
  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration MIN_LEASE = Duration.ofSeconds(1);

  /** Demand is the highest of this many ticks. */
  private static final int DEMAND_TICKS = 10;

  /**
   * The look comes last, so that it shows whether a place was free because a member has vanished.
   */
  @SuppressWarnings("InlineFormatString")
  private static final String ROUND =
      """
      SELECT pg_advisory_lock_shared(%2$d, %3$d);
      SELECT pg_advisory_unlock_shared(%2$d, shown) FROM unnest('{%4$s}'::int[]) shown;
      SELECT pg_advisory_unlock(%1$d, place) FROM unnest('{%5$s}'::int[]) place;
      SELECT FROM generate_series(1, %6$d) place
        WHERE CASE WHEN place <> ALL ('{%7$s}'::int[]) THEN pg_try_advisory_lock(%1$d, place) END LIMIT %8$d;
      SELECT pg_backend_pid(),
        string_agg(objid::text, ',') FILTER (WHERE classid = %1$d AND pid = pg_backend_pid()),
        string_agg(pid || ':' || objid, ',') FILTER (WHERE classid = %2$d)
      FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND objid <= 2147483647 AND granted
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      """;

  private final Pools pools;
  private final Host host;
  private final HostLink link;
  private final ScheduledFuture<?> ticks;
  private final int[] recentDemand = new int[DEMAND_TICKS];
  private final TreeSet<Integer> held = new TreeSet<>();
  private HostLink.Login login;
  private SortedMap<Integer, Integer> demands = new TreeMap<>();
  private @Nullable Integer shown;
  private int tick;

  /** The places that it is due, and those that it lets the pools use. */
  private int due;

  private int allowed;

  /** These are 0 while the link is down. */
  private long joinedAt;

  private long lookedAt;

  private long leasedUntil;
  private long frozenUntil;
  private boolean failing;
  private boolean wanted = true;

  Allotment(Pools pools, Host host, EventLoop loop, HostLink.Login login) {
    this.pools = pools;
    this.host = host;
    this.login = login;
    this.link = new HostLink(pools, host, loop, () -> this.login, this::lost);
    this.ticks = loop.scheduleWithFixedDelay(this::tick, 0, TICK.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** The present connection stays, since the locks would go with it. */
  void configure(HostLink.Login next) {
    login = next;
  }

  void setWanted(boolean wanted) {
    this.wanted = wanted;
  }

  boolean isClosed() {
    return ticks.isCancelled();
  }

  void close() {
    allow(0);
    ticks.cancel(false);
    link.close();
  }

  private void tick() {
    long now = Clock.now();
    Cap<Backend> cap = pools.servers().cap(host);
    recentDemand[tick] = cap.hasStarving() ? places() : Math.min(places(), cap.inUse());
    tick = (tick + 1) % DEMAND_TICKS;
    if (leasedUntil > 0 && now > leasedUntil) {
      leasedUntil = 0;
      allow(0);
      LOG.warn(
          "the fleet's locks on {} were not renewed in time; closing the connections to it", host);
      pools.disconnect(host, "the fleet's lease has run out");
    }
    if (!wanted && cap.connections() == 0) {
      close();
    } else if (!link.isBusy()) {
      allow(Math.min(allowed, due));
      link.ask(round(cap.connections(), now), lease(), row -> looked(row, now));
    }
  }

  private String round(int connections, long now) {
    int needed = Math.max(allowed, connections);
    int aim = joinedAt == 0 || now < frozenUntil ? needed : Math.max(needed, due);
    List<Integer> surplus =
        held.descendingSet().stream().limit(Math.max(0, held.size() - aim)).toList();
    int demand = Arrays.stream(recentDemand).max().orElse(0);
    Integer before = shown;
    shown = demand;
    int key = login.settings().config().get(Settings.FLEET).orElseThrow().hashCode() & 0x7FFF_FFFE;
    return String.format(
        Locale.ROOT,
        ROUND,
        key,
        key + 1,
        demand,
        before == null ? "" : before,
        list(surplus),
        places(),
        list(held),
        Math.max(0, aim - held.size()));
  }

  private void looked(List<@Nullable String> row, long askedAt) {
    long now = Clock.now();
    long leaseNanos = lease().toNanos();
    SortedMap<Integer, Integer> seen = new TreeMap<>();
    items(row.get(2))
        .map(member -> member.split(":", -1))
        .forEach(
            member ->
                seen.merge(Integer.valueOf(member[0]), Integer.valueOf(member[1]), Math::max));
    held.clear();
    items(row.get(1)).map(Integer::valueOf).forEach(held::add);
    // A member renews its lease only once it has been there for longer than a blink.
    long blink = leaseNanos / 3;
    if (lookedAt == 0 || now - lookedAt > blink || !seen.keySet().containsAll(demands.keySet())) {
      frozenUntil = now + leaseNanos + blink;
    }
    if (joinedAt == 0) {
      LOG.info("joined the fleet on {}, which has {} members", host, seen.size());
      joinedAt = now;
      failing = false;
    }
    lookedAt = askedAt;
    demands = seen;
    due = Shares.of(Integer.parseInt(requireNonNull(row.get(0))), seen, places());
    if (askedAt >= frozenUntil) {
      allow(Math.min(due, held.size()));
    }
    if (askedAt - joinedAt > blink
        && held.size() >= Math.max(allowed, pools.servers().cap(host).connections())) {
      leasedUntil = askedAt + leaseNanos;
    }
  }

  private void lost(String cause) {
    if (!failing) {
      LOG.warn("cannot hold the fleet's locks on {}: {}", host, cause);
    }
    failing = true;
    held.clear();
    shown = null;
    joinedAt = 0;
    lookedAt = 0;
  }

  private void allow(int places) {
    if (places != allowed) {
      allowed = places;
      pools.servers().allot(host, places);
    }
  }

  private int places() {
    return login.settings().config().get(Settings.MAX_SERVER_CONNECTIONS).orElseThrow();
  }

  private Duration lease() {
    Duration timeout = login.settings().config().get(Settings.HOST_CHECK_TIMEOUT);
    return timeout.compareTo(MIN_LEASE) < 0 ? MIN_LEASE : timeout;
  }

  private static String list(Collection<Integer> places) {
    return places.stream().map(String::valueOf).collect(Collectors.joining(","));
  }

  private static Stream<String> items(@Nullable String list) {
    return list == null ? Stream.empty() : Arrays.stream(list.split(",", -1));
  }
}
