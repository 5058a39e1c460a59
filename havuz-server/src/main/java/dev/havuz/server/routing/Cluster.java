package dev.havuz.server.routing;

import dev.havuz.server.backend.HostLink;
import dev.havuz.server.backend.PooledDatabase;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.backend.Topology;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Routing;
import dev.havuz.server.config.Settings;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The hosts of one routed database, as clients and pools see them. Thread-safe. */
public final class Cluster implements Topology {
  private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);

  private final Pools pools;
  private final PooledDatabase database;
  private final Monitors monitors;
  private final Map<Host, LongAdder> requests = new ConcurrentHashMap<>();

  /** Null for a moment at the start, and after the end. Set only on the monitors' loop. */
  private volatile @Nullable Monitor monitor;

  private volatile long maxLagNanos;

  /** Starts at the present, since an earlier process may have acknowledged commits. */
  private final AtomicLong writtenAt = new AtomicLong(Clock.now());

  Cluster(Monitors monitors, Pools pools, PooledDatabase database) {
    this.pools = pools;
    this.database = database;
    this.monitors = monitors;
  }

  @Override
  public @Nullable Host primary() {
    Monitor current = monitor;
    Member primary = current == null ? null : current.primary();
    return primary == null ? null : primary.host;
  }

  @Override
  public boolean isStandby(Host host) {
    Member member = member(host);
    Report report = member == null ? null : member.report;
    return report != null && !report.primary();
  }

  @Override
  public @Nullable SocketAddress addressOf(Host host) {
    Member member = member(host);
    return member == null ? null : member.link.address();
  }

  @Override
  public boolean hasAllWrites(Host host) {
    Replica replica = replica(host);
    return replica != null && replica.isCompleteAsOf(writtenAt());
  }

  @Override
  public void wrote() {
    if (routing() == Routing.SPLIT) {
      long now = Clock.now();
      writtenAt.accumulateAndGet(now, Math::max);
      Monitor current = monitor;
      if (current != null) {
        current.hurry(now);
      }
    }
  }

  @Override
  public void setAside(Host host, String reason) {
    Replica replica = replica(host);
    if (replica != null && replica.setAside(Clock.now())) {
      LOG.warn("{}: replica {} is set aside for a while: {}", database.name(), host, reason);
    }
  }

  @Override
  public void hostMoved(String name, List<InetAddress> addresses) {
    withMonitor(current -> current.hostMoved(name, addresses));
  }

  @Override
  public void configure() {
    if (routing() != Routing.SPLIT) {
      // Writes are not marked meanwhile.
      writtenAt.set(Long.MAX_VALUE);
    } else {
      writtenAt.compareAndSet(Long.MAX_VALUE, Clock.now());
    }
    HostLink.Login login =
        pools.ownLogin(database.entry(), Map.of("application_name", "havuz monitor"));
    maxLagNanos =
        login.settings().config().get(Settings.MAX_REPLICA_LAG, database.entry(), null).toNanos();
    pools
        .ownLoop()
        .execute(
            () -> {
              monitor = monitors.attach(this, monitor, pools, login);
              primaryChanged();
            });
  }

  @Override
  public void forget() {
    withMonitor(Monitor::forget);
  }

  @Override
  public void close() {
    withMonitor(
        current -> {
          monitor = null;
          monitors.detach(this, current);
        });
  }

  /** Null once a reload has taken it out of the entry. */
  public @Nullable Routing routing() {
    return database.entry().target().routing();
  }

  /** Only while the primary is away, since a faulty startup setting would set a replica aside. */
  public boolean logsInOnReplicas() {
    Host primary = primary();
    Member member = primary == null ? null : member(primary);
    return routing() == Routing.REPLICA && (member == null || member.report == null);
  }

  public List<HostStatus> status() {
    return members().stream().map(this::status).toList();
  }

  List<Member> members() {
    Monitor current = monitor;
    return current == null ? List.of() : current.members();
  }

  long maxLagNanos() {
    return maxLagNanos;
  }

  void countRequest(@Nullable Host host) {
    if (host != null) {
      LongAdder count = requests.get(host);
      (count == null ? requests.computeIfAbsent(host, first -> new LongAdder()) : count)
          .increment();
    }
  }

  /** See {@link Monitor#waitFor}. */
  void waitFor(Replica replica, long since, Runnable then) {
    pools
        .ownLoop()
        .execute(
            () -> {
              Monitor current = monitor;
              if (current == null) {
                then.run();
              } else {
                current.waitFor(replica, since, then);
              }
            });
  }

  void primaryChanged() {
    pools.primaryChanged(database);
  }

  void leaveReplica(Host host, String reason) {
    pools.leaveReplica(database, host, reason);
  }

  /** When a commit was last acknowledged. The clients of a read-only entry make none. */
  long writtenAt() {
    return routing() == Routing.REPLICA ? 0 : writtenAt.get();
  }

  private void withMonitor(Consumer<Monitor> work) {
    pools
        .ownLoop()
        .execute(
            () -> {
              Monitor current = monitor;
              if (current != null) {
                work.accept(current);
              }
            });
  }

  private HostStatus status(Member member) {
    Report report = member.report;
    Replica replica = member.replica;
    long now = Clock.now();
    return new HostStatus(
        member.host,
        report == null ? null : report.primary() ? "primary" : "replica",
        report == null ? HostStatus.Health.DOWN : health(member, replica, now),
        report == null ? null : Long.valueOf(report.timeline()),
        report == null ? null : Wal.format(report.position()),
        replica == null ? null : replica.lag(now),
        requests.getOrDefault(member.host, new LongAdder()).sum(),
        member.fault);
  }

  private HostStatus.Health health(Member member, @Nullable Replica replica, long now) {
    if (replica == null) {
      return member.host.equals(primary()) ? HostStatus.Health.UP : HostStatus.Health.DIVERGED;
    }
    if (replica.isLagging(now, maxLagNanos)) {
      return HostStatus.Health.LAGGING;
    }
    return replica.isAside() ? HostStatus.Health.SET_ASIDE : HostStatus.Health.UP;
  }

  private @Nullable Member member(Host host) {
    return members().stream().filter(member -> member.host.equals(host)).findAny().orElse(null);
  }

  private @Nullable Replica replica(Host host) {
    Member member = member(host);
    return member == null ? null : member.replica;
  }
}
