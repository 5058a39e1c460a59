package dev.havuz.server.routing;

import dev.havuz.server.backend.HostLink;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Routing;
import dev.havuz.server.config.Settings;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks each host of a cluster for its role and position, over a link of its own so that a silent
 * one holds up no other. It asks all at a steady interval, and more often while a replica is not
 * known to have the last write. It runs on one loop; what others may call says so.
 */
final class Monitor {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);

  /** The pace after a write, and for how long it is kept up. */
  private static final long HURRY_NANOS = 4_000_000;

  private static final long HURRY_FOR_NANOS = 1_000_000_000;

  /** The pace while a client waits. */
  private static final long RUSH_NANOS = 1_000_000;

  /** The longest that a client waits for a replica to catch up with it. */
  private static final long MAX_WAIT_NANOS = 10_000_000;

  /** WAL that no commit follows can stay unsent for 15 s. An empty commit has it sent. */
  private static final String NUDGE = "SELECT txid_current()";

  private static final long NUDGE_AFTER_NANOS = 500_000_000;

  private record Wait(Replica replica, long since, Runnable then) {}

  private final EventLoop loop;
  private final List<Member> members;
  private final Set<Cluster> clusters = new LinkedHashSet<>();
  private final History written = new History();
  private final History flushed = new History();
  private final List<Wait> waits = new ArrayList<>();
  private final AtomicBoolean hurrying = new AtomicBoolean();
  private volatile @Nullable Member primary;

  /** Only sets the pace, so it does no harm that threads race on it. */
  private volatile long lastWrite;

  private Election election = new Election();
  private HostLink.Login login;
  private Duration interval = Duration.ZERO;
  private long maxLagNanos;
  private @Nullable ScheduledFuture<?> steady;
  private @Nullable String conflict;
  private boolean rushing;

  /** Since when the primary has had WAL to flush, and has flushed none. */
  private long unflushedSince;

  /** {@code predecessor} watched the same database before a reload. */
  Monitor(Pools pools, List<Host> hosts, HostLink.Login login, @Nullable Monitor predecessor) {
    this.loop = pools.ownLoop();
    this.login = login;
    this.members = hosts.stream().map(host -> newMember(pools, host)).toList();
    if (predecessor != null
        && predecessor.members.stream().anyMatch(member -> hosts.contains(member.host))) {
      election.learnFrom(predecessor.election);
      elect();
    }
  }

  // These three are safe for any thread.

  List<Member> members() {
    return members;
  }

  @Nullable Member primary() {
    return primary;
  }

  /** Has the replicas found complete as of this time soon. */
  void hurry(long time) {
    lastWrite = time;
    if (!hurrying.get() && hurrying.compareAndSet(false, true)) {
      loop.execute(this::hurryOn);
    }
  }

  /** Runs {@code then} once the replica is complete as of {@code since}, or has taken too long. */
  void waitFor(Replica replica, long since, Runnable then) {
    waits.add(new Wait(replica, since, then));
    if (!rushing) {
      rushing = true;
      rushOn();
    }
  }

  /** Also after a reload. A link takes up a new login when it next connects. */
  void add(Cluster cluster, HostLink.Login next) {
    clusters.add(cluster);
    login = next;
    Config config = next.settings().config();
    maxLagNanos = cluster.maxLagNanos();
    if (steady == null || !interval.equals(config.get(Settings.HOST_CHECK_INTERVAL))) {
      stopChecks();
      interval = config.get(Settings.HOST_CHECK_INTERVAL);
      steady =
          loop.scheduleWithFixedDelay(
              this::checkAll, 0, Math.max(HURRY_NANOS, interval.toNanos()), TimeUnit.NANOSECONDS);
    }
  }

  /** Says whether that was the last, with which the monitor ends. */
  boolean remove(Cluster cluster) {
    clusters.remove(cluster);
    if (clusters.isEmpty()) {
      stopChecks();
      members.forEach(member -> member.link.close());
      primary = null;
    }
    return clusters.isEmpty();
  }

  void hostMoved(String name, List<InetAddress> addresses) {
    for (Member member : members) {
      if (member.host.name().equals(name)
          && member.link.address() instanceof InetSocketAddress remote
          && !addresses.contains(remote.getAddress())) {
        member.link.fail("its name has another address now");
      }
    }
  }

  /** A choice that stands needs no second thoughts, and its memory keeps old primaries out. */
  void forget() {
    if (conflict != null && (primary == null || primary.report == null)) {
      election = new Election();
      elect();
    }
  }

  private void stopChecks() {
    if (steady != null) {
      steady.cancel(false);
    }
  }

  private Member newMember(Pools pools, Host host) {
    return new Member(
        host, member -> new HostLink(pools, host, loop, () -> login, cause -> lost(member, cause)));
  }

  private void checkAll() {
    long now = Clock.now();
    for (Member member : members) {
      if (member == primary && needsNudge(member, now)) {
        unflushedSince = now;
        member.link.ask(NUDGE, timeout(), row -> hurry(now));
      } else {
        member.fullCheckDue = true;
        check(member);
      }
      noteLag(member, now);
    }
  }

  private boolean needsNudge(Member member, long now) {
    return member.report != null
        && !member.link.isBusy()
        && unflushedSince > 0
        && now - unflushedSince > NUDGE_AFTER_NANOS
        && clusters.stream().anyMatch(cluster -> cluster.routing() != Routing.PRIMARY);
  }

  private void noteLag(Member member, long now) {
    Replica replica = member.replica;
    boolean lagging =
        replica != null && replica.lag(now) != null && replica.isLagging(now, maxLagNanos);
    if (lagging && !member.lagging) {
      LOG.warn("replica {} lags by more than max_replica_lag, and takes no reads", member.host);
    } else if (member.lagging && !lagging && replica != null) {
      LOG.info("replica {} has caught up", member.host);
    }
    member.lagging = lagging;
  }

  private void hurryOn() {
    long write = lastWrite;
    if (Clock.now() - write < HURRY_FOR_NANOS && pursue(write)) {
      loop.schedule(this::hurryOn, HURRY_NANOS, TimeUnit.NANOSECONDS);
      return;
    }
    hurrying.set(false);
    if (lastWrite != write) {
      hurry(lastWrite);
    }
  }

  private void rushOn() {
    endWaits();
    rushing = !waits.isEmpty();
    if (rushing) {
      pursue(waits.get(waits.size() - 1).since());
      loop.schedule(this::rushOn, RUSH_NANOS, TimeUnit.NANOSECONDS);
    }
  }

  private void endWaits() {
    long now = Clock.now();
    waits.removeIf(
        wait -> {
          boolean over =
              wait.replica().isCompleteAsOf(wait.since()) || now - wait.since() > MAX_WAIT_NANOS;
          if (over) {
            wait.then().run();
          }
          return over;
        });
  }

  /** Asks what it takes to find the replicas complete as of a time. False if nothing does. */
  private boolean pursue(long time) {
    Member source = primary;
    long now = Clock.now();
    Report last = source == null ? null : source.report;
    if (source == null || last == null) {
      return false;
    }
    boolean any = false;
    for (Member member : members) {
      Replica replica = member.replica;
      if (replica != null && replica.isServing(now, maxLagNanos) && !replica.isCompleteAsOf(time)) {
        any = true;
        if (!replica.hasReplayed(last.position())) {
          check(member);
        }
      }
    }
    if (any && source.reportedAt <= time) {
      check(source);
    }
    return any;
  }

  private void check(Member member) {
    if (!member.link.isBusy()) {
      long askedAt = Clock.now();
      String sql = member.report == null || member.fullCheckDue ? Report.FULL : Report.QUICK;
      member.fullCheckDue = false;
      member.link.ask(sql, timeout(), row -> answered(member, row, askedAt));
    }
  }

  private Duration timeout() {
    Duration timeout = login.settings().config().get(Settings.HOST_CHECK_TIMEOUT);
    return timeout.isZero() ? Duration.ofDays(1) : timeout;
  }

  private void answered(Member member, List<@Nullable String> row, long askedAt) {
    Report before = member.report;
    Report report;
    try {
      report = Report.read(row, before);
    } catch (IllegalArgumentException e) {
      member.link.fail("its answer makes no sense: " + e.getMessage());
      return;
    }
    member.report = report;
    member.fault = null;
    member.reportedAt = askedAt;
    if (!report.hasStandingOf(before)) {
      LOG.info(
          "{} is a {} on timeline {}",
          member.host,
          report.primary() ? "primary" : "standby",
          report.timeline());
      elect();
      if (before != null && !before.primary() && report.primary()) {
        clusters.forEach(cluster -> cluster.leaveReplica(member.host, "the replica was promoted"));
      }
    }
    if (member == primary) {
      sampled(report, before, askedAt);
    } else {
      advance(member);
    }
    endWaits();
  }

  private void sampled(Report report, @Nullable Report before, long askedAt) {
    written.add(report.position(), askedAt);
    flushed.add(report.flushed(), askedAt);
    if (report.flushed() >= report.position()) {
      unflushedSince = 0;
    } else if (unflushedSince == 0 || before == null || before.flushed() != report.flushed()) {
      unflushedSince = askedAt;
    }
    members.forEach(this::advance);
  }

  private void advance(Member member) {
    Replica replica = member.replica;
    Report report = member.report;
    if (replica != null && report != null) {
      replica.advance(report.position(), written, flushed);
    }
  }

  private void lost(Member member, String cause) {
    if (member.fault == null) {
      LOG.warn("host {} fails its check: {}", member.host, cause);
    }
    boolean news = member.report != null || member.fault == null;
    member.report = null;
    member.fault = cause;
    if (news) {
      elect();
      clusters.forEach(cluster -> cluster.leaveReplica(member.host, "the replica has failed"));
    }
  }

  /** Decides anew what each host is. The first time, it hears them all: the first may be stale. */
  private void elect() {
    Map<Host, Report> reports = new LinkedHashMap<>();
    for (Member member : members) {
      Report report = member.report;
      if (report != null) {
        reports.put(member.host, report);
      }
    }
    boolean heard = election.hasCluster() || members.stream().allMatch(Member::isKnown);
    Host chosen = heard ? election.decide(reports) : null;
    for (Member member : members) {
      Report report = member.report;
      if (report == null || report.primary() || !election.isComparable(report)) {
        member.replica = null;
      } else if (member.replica == null) {
        member.replica = new Replica(member, report.wal());
      }
    }

    String found = election.conflict();
    if (found != null && !found.equals(conflict)) {
      LOG.error("{}", found);
    }
    conflict = found;
    follow(members.stream().filter(member -> member.host.equals(chosen)).findAny().orElse(null));
  }

  private void follow(@Nullable Member next) {
    Member last = primary;
    if (next == last) {
      return;
    }
    written.clear();
    flushed.clear();
    unflushedSince = 0;
    if (last != null) {
      // Everybody is off the old one before anybody can get to the new.
      primary = null;
      clusters.forEach(Cluster::primaryChanged);
      LOG.warn("{} is no longer the primary", last.host);
    }
    if (next != null) {
      primary = next;
      clusters.forEach(Cluster::primaryChanged);
      LOG.info("writes go to {}", next.host);
    }
  }
}
