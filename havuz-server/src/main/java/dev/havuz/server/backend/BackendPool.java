package dev.havuz.server.backend;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.havuz.pgwire.Notification;
import dev.havuz.pgwire.Replication;
import dev.havuz.pool.Cap;
import dev.havuz.pool.Connector;
import dev.havuz.pool.Pool;
import dev.havuz.pool.Retirement;
import dev.havuz.pool.Slot;
import dev.havuz.server.auth.Credentials;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.ServerTarget;
import dev.havuz.server.config.Settings;
import io.netty.channel.EventLoop;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The backends of one database and user. It carries out the decisions of its {@link Pool}. Under
 * {@code routing} they lead to the primary, and each replica has a further pool that no client
 * joins.
 */
public final class BackendPool implements Connector<Backend> {
  private static final Logger LOG = LoggerFactory.getLogger(BackendPool.class);
  private static final int MAX_GREETINGS = 1024;
  private static final int MAX_REPLAYABLE = 4096;
  private static final String RECONFIGURED = "the database was reconfigured";

  /** How long PostgreSQL waits for others to leave a database that a command needs. */
  private static final Duration EXCLUSIVE_WAIT = Duration.ofSeconds(5);

  /** For this long a login waits for a server that may only be restarting. */
  private static final Duration RESTART_WAIT = Duration.ofSeconds(5);

  private final Pools pools;
  private final PooledDatabase database;
  private final String user;
  private final Cap<Backend> userCap;
  private final Pool<Backend> slots;
  private final Set<Backend> backends = ConcurrentHashMap.newKeySet();
  private final AtomicInteger clients = new AtomicInteger();
  private final Cache<Map<String, String>, Map<String, String>> greetings =
      Caffeine.newBuilder().maximumSize(MAX_GREETINGS).executor(Runnable::run).build();
  private final Marks marks;
  private final Map<Slot<Backend>, Opening> openings = new ConcurrentHashMap<>();
  private final Map<Host, BackendPool> replicas = new ConcurrentHashMap<>();

  /** For a replica's pool, the one that its clients have joined. */
  private final @Nullable BackendPool home;

  /** Under {@code routing}, the one host that new connections go to, if there is one. */
  private volatile @Nullable Host destination;

  private final Set<String> replayable = ConcurrentHashMap.newKeySet();
  private final AtomicReference<@Nullable SharedListener> listener = new AtomicReference<>();
  private volatile long keepEmptyUntil = System.nanoTime();
  private volatile PoolSettings settings;
  private volatile Credentials credentials = Credentials.NONE;
  private volatile Map<String, String> serverDefaults = Map.of();
  private volatile long lastClientLeftAt = System.nanoTime();
  private volatile boolean obsolete;

  /** Since when no connection could be opened, by {@link System#nanoTime}. */
  private volatile @Nullable Long failingSince;

  BackendPool(
      Pools pools,
      PooledDatabase database,
      String user,
      PoolSettings settings,
      Cap<Backend> userCap) {
    this.pools = pools;
    this.database = database;
    this.user = user;
    this.settings = settings;
    this.userCap = userCap;
    this.marks = new Marks();
    this.home = null;
    this.destination = primary();
    this.slots = pools.broker().newPool(this, settings.limits(), caps(settings, destination));
  }

  BackendPool(BackendPool home, Host replica) {
    this.pools = home.pools;
    this.database = home.database;
    this.user = home.user;
    this.settings = home.settings;
    this.userCap = home.userCap;
    this.marks = home.marks;
    this.home = home;
    this.destination = replica;
    this.slots = pools.broker().newPool(this, settings.limits(), caps(settings, replica));
  }

  public PooledDatabase database() {
    return database;
  }

  /** The user as whom the backends log in. */
  public String user() {
    return user;
  }

  public PoolSettings settings() {
    return settings;
  }

  public Pool<Backend> slots() {
    return slots;
  }

  public Collection<Backend> backends() {
    return Collections.unmodifiableSet(backends);
  }

  public boolean isReplica() {
    return home != null;
  }

  /** Null unless it is a replica's pool. */
  public @Nullable Host replicaHost() {
    return home == null ? null : destination;
  }

  /** This user's pool on a replica. Null if a reload has come in between. */
  public @Nullable BackendPool replicaPool(Host host) {
    BackendPool known = replicas.get(host);
    return known == null ? pools.replicaPool(this, host) : known;
  }

  /** If it is a replica's pool, keeps everybody's reads off that for a while. */
  public void setAside(String reason) {
    Topology topology = database.topology();
    Host replica = replicaHost();
    if (topology != null && replica != null) {
      topology.setAside(replica, reason);
    }
  }

  public int clients() {
    return clients.get();
  }

  /** Whether a reload has removed the database, or made it lead to another user's pool. */
  public boolean isObsolete() {
    return obsolete;
  }

  /** For startup settings that the server has accepted, the parameters that it then reported. */
  public Cache<Map<String, String>, Map<String, String>> greetings() {
    return greetings;
  }

  public Marks marks() {
    return marks;
  }

  /** Whether the login user has been seen to be able to set all of these. */
  public boolean areReplayable(Set<String> settingNames) {
    return replayable.containsAll(settingNames);
  }

  public void noteReplayable(Set<String> settingNames) {
    if (replayable.size() < MAX_REPLAYABLE) {
      replayable.addAll(settingNames);
    }
  }

  public @Nullable SharedListener listener() {
    return listener.get();
  }

  public boolean listensWith(Backend backend) {
    SharedListener current = listener.get();
    return current != null && current.runsOn(backend);
  }

  /** Closes the shared listener, and so disconnects the clients that listen through it. */
  public void dismissListener(String reason) {
    SharedListener current = listener.get();
    if (current != null) {
      current.dismiss(reason);
    }
  }

  /** Whether a backend that only listens would leave none for requests. */
  public boolean hasSingleSlot() {
    PoolSettings current = settings;
    return current.limits().size() == 1
        || current.target().hosts().stream().anyMatch(host -> pools.servers().limit(host) == 1)
        || current.config().get(Settings.MAX_DB_CONNECTIONS, current.database(), null) == 1
        || current.config().get(Settings.MAX_USER_CONNECTIONS, current.database(), user) == 1;
  }

  /** Makes an idle backend the pool's listener. Returns null if it has one already. */
  public @Nullable SharedListener listenWith(
      Backend backend, String encoding, SharedListener.Subscriber first, Set<String> channels) {
    SharedListener fresh = new SharedListener(backend, encoding);
    if (!listener.compareAndSet(null, fresh)) {
      return null;
    }
    fresh.start(first, channels);
    return fresh;
  }

  /** Whether both pools lead to the same PostgreSQL server, as far as their entries tell. */
  public boolean sharesServerWith(BackendPool other) {
    return !Collections.disjoint(settings.target().hosts(), other.settings.target().hosts());
  }

  /** Replaces the server's backends, since sessions that start from now on have other defaults. */
  public void defaultsChanged() {
    pools.pools().stream().filter(this::sharesServerWith).forEach(BackendPool::renew);
  }

  /** Has the idle backends leave a database of this server that a command needs to itself. */
  public void vacateDatabase(String dbname) {
    for (BackendPool pool : pools.pools()) {
      if (sharesServerWith(pool) && pool.settings.target().dbname().equals(dbname)) {
        pool.keepEmptyUntil = System.nanoTime() + EXCLUSIVE_WAIT.toNanos();
        pool.renew();
      }
    }
  }

  /**
   * Keeps what a client of this pool's user has logged in with, for the backends to do the same.
   *
   * @param fresh false if the login is an old one, which may be from before a change of password
   */
  public void passThrough(Credentials given, boolean fresh) {
    Credentials previous = credentials;
    if (fresh || previous.equals(Credentials.NONE)) {
      credentials = given.replacing(previous, settings.secret());
      if (!credentials.equals(previous)) {
        slots.retryNow();
      }
    }
  }

  /** Replaces every backend, because it may lead to the wrong server. */
  public void reconnect() {
    renew();
    backends.forEach(Backend::outdate);
  }

  /** Undoes {@link Pools#join}. */
  public void leave() {
    lastClientLeftAt = System.nanoTime();
    clients.decrementAndGet();
  }

  @Override
  public void open(Slot<Backend> slot) {
    EventLoop loop = pools.transport().loop(slot.lane());
    Host only = destination;
    if (slot.isReserve()) {
      loop.execute(() -> LOG.warn("{} taking connection from reserve_pool", this));
    }
    loop.execute(() -> open(slot, loop, only));
  }

  @Override
  public void close(Slot<Backend> slot, Retirement retirement) {
    String reason =
        switch (retirement) {
          case LIFETIME_OVER -> "server lifetime over";
          case IDLE_TIMEOUT -> "server idle timeout";
          case SURPLUS -> "too many servers in the pool";
          case EVICTED -> "evicted";
          case OBSOLETE -> "database configuration changed";
          case PAUSED -> "pause mode";
        };
    Backend backend = slot.connection();
    backend.connection().post(() -> backend.close(reason));
  }

  @Override
  public void clean(Slot<Backend> slot) {
    Backend backend = slot.connection();
    backend
        .connection()
        .post(
            () -> {
              if (backend.isOpen()) {
                Errand.scrub(backend, Errand.releasing(backend));
              }
            });
  }

  @Override
  public boolean wantsMinimum() {
    boolean used =
        home == null ? clients() > 0 || isStanding() : home.wantsMinimum() && leadsTo(destination);
    return !obsolete && used && System.nanoTime() - keepEmptyUntil >= 0;
  }

  @Override
  public String toString() {
    return database.name() + "/" + user;
  }

  Pools pools() {
    return pools;
  }

  Credentials credentials() {
    return home == null ? credentials : home.credentials;
  }

  Map<Host, BackendPool> replicas() {
    return replicas;
  }

  /** Whether its catalog may lack something that was done through the database's entry. */
  boolean mayBeBehind() {
    Topology topology = database.topology();
    Host replica = replicaHost();
    return replica != null && (topology == null || !topology.hasAllWrites(replica));
  }

  /** Has a replica report what the primary does, since a client is told of one server only. */
  void disguise(Map<String, String> parameters) {
    if (home != null) {
      parameters.replace("in_hot_standby", "off");
      parameters.computeIfPresent("server_version", home.serverDefaults::getOrDefault);
    }
  }

  /**
   * Takes everybody off any other host, at the cost of their transactions. Waiters go on waiting.
   */
  void followPrimary() {
    Host next = primary();
    if (home == null && !Objects.equals(next, destination)) {
      destination = null;
      slots.moveUnder(caps(settings, next));
      renew();
      disconnect(host -> !host.equals(next), "the primary has changed");
      destination = next;
      slots.retryNow();
    }
  }

  void leaveReplica(String reason) {
    slots.renew();
    slots.refuseAll(ConnectFailure.outage(reason));
    disconnect(host -> true, reason);
  }

  /** Ends the connections to these hosts, those being opened too, whatever they are doing. */
  void disconnect(Predicate<Host> from, String reason) {
    openings.values().forEach(opening -> opening.abandon(from, reason));
    backends.stream()
        .filter(backend -> from.test(backend.host()))
        .forEach(backend -> backend.disconnect(reason));
  }

  /** A value for {@code setseed}, between -1 and 1. */
  String newSeed() {
    return Double.toString(pools.random().nextDouble() * 2 - 1);
  }

  /** Whether the pool exists without any client: its database is listed, with a forced user. */
  boolean isStanding() {
    return !settings.database().fromFallback() && user.equals(settings.target().forcedUser());
  }

  boolean hasEverConnected() {
    return !serverDefaults.isEmpty();
  }

  long nanosWithoutClients(long now) {
    return clients() > 0 ? 0 : now - lastClientLeftAt;
  }

  void listenerEnded(SharedListener ended) {
    listener.compareAndSet(ended, null);
  }

  /** Gives a notification the pid by which its sender knows itself. */
  Notification withClientPid(Notification notification) {
    // Whoever hears it may go and read what was committed with it.
    database.wrote();
    for (Backend backend : backends) {
      if (backend.pid() == notification.pid()) {
        return notification.from(backend.notifier());
      }
    }
    return notification;
  }

  /** What keeps idle backends from being lent, for a waiter that has given up. */
  String describePins() {
    Map<String, Long> reasons =
        backends.stream()
            .map(Backend::pin)
            .filter(Objects::nonNull)
            .collect(
                Collectors.groupingBy(Backend.Pin::reason, TreeMap::new, Collectors.counting()));
    return reasons.entrySet().stream()
        .map(reason -> reason.getValue() + " by " + reason.getKey())
        .collect(Collectors.joining("; "));
  }

  void join() {
    clients.incrementAndGet();
  }

  boolean isOutageYoung() {
    Long since = failingSince;
    long wait = Math.min(RESTART_WAIT.toNanos(), settings.limits().maxRetryDelay().toNanos());
    return since != null && System.nanoTime() - since < wait;
  }

  void openFailed(Slot<Backend> slot, ConnectFailure failure) {
    openings.remove(slot);
    if (failingSince == null && failure.isOutage()) {
      failingSince = System.nanoTime();
    }
    slots.openFailed(slot, failure, failure.isOutage());
  }

  /** Replaces the backends that lead to an address which a host no longer has. */
  void hostMoved(String name, List<InetAddress> addresses) {
    for (Backend backend : backends) {
      if (Opening.Origin.of(backend.connection()).host().name().equals(name)
          && backend.connection().channel().remoteAddress() instanceof InetSocketAddress remote
          && !addresses.contains(remote.getAddress())) {
        backend.outdate();
      }
    }
  }

  void opened(Backend backend) {
    failingSince = null;
    backends.add(backend);
    openings.remove(backend.slot());
    if (backend.replication() == Replication.NONE && !backend.parameters().equals(serverDefaults)) {
      serverDefaults = backend.parameters();
      greetings.invalidateAll();
    }
    slots.opened(backend.slot(), backend);
  }

  void closed(Backend backend) {
    if (backends.remove(backend)) {
      slots.closed(backend.slot());
    }
  }

  void configure(PoolSettings next) {
    PoolSettings previous = settings;
    settings = next;
    slots.configure(next.limits());
    if (!next.target().equals(previous.target())) {
      if (home == null && next.target().routing() == null) {
        destination = null;
      }
      slots.moveUnder(caps(next, destination));
      reconnect();
    }
    if (home != null) {
      slots.moveUnder(caps(next, destination));
    }
    replicas.forEach(
        (host, replica) -> {
          if (next.target().routing() != null && next.target().hosts().contains(host)) {
            replica.configure(next);
          } else {
            replicas.remove(host);
            replica.retire();
          }
        });
    ServerTarget was = previous.target();
    ServerTarget now = next.target();
    if (!now.hosts().equals(was.hosts()) || !now.dbname().equals(was.dbname())) {
      dismissListener(RECONFIGURED);
    }
    slots.retryNow();
  }

  private void open(Slot<Backend> slot, EventLoop loop, @Nullable Host only) {
    Opening opening = new Opening(this, loop, slot, only);
    // Listed before the look, so that a change of host is either seen here or finds it there.
    openings.put(slot, opening);
    if ((home == null && only == null && settings.target().routing() == null) || leadsTo(only)) {
      opening.tryNextHost();
    } else {
      openFailed(
          slot,
          ConnectFailure.outage(
              home == null
                  ? "no host is known to be the primary; see SHOW HOSTS"
                  : "the replica is down"));
    }
  }

  private boolean leadsTo(@Nullable Host host) {
    Topology topology = database.topology();
    return topology != null
        && host != null
        && (home == null ? host.equals(destination) : topology.isStandby(host));
  }

  private @Nullable Host primary() {
    Topology topology = database.topology();
    return topology == null ? null : topology.primary();
  }

  /**
   * Without routing, any host of a list may end up with all of the connections, so each counts them
   * all.
   */
  private List<Cap<Backend>> caps(PoolSettings of, @Nullable Host only) {
    if (home != null && only != null) {
      Config config = of.config();
      return List.of(
          pools.replicaCap(
              Settings.MAX_DB_CONNECTIONS,
              database.name(),
              only,
              config.get(Settings.MAX_DB_CONNECTIONS, of.database(), null)),
          pools.replicaCap(
              Settings.MAX_USER_CONNECTIONS,
              user,
              only,
              config.forUser(Settings.MAX_USER_CONNECTIONS, user)),
          pools.servers().cap(only));
    }
    Stream<Host> hosts =
        of.target().routing() == null
            ? of.target().hosts().stream().distinct()
            : Stream.ofNullable(only);
    return Stream.concat(Stream.of(database.cap(), userCap), hosts.map(pools.servers()::cap))
        .toList();
  }

  private void renew() {
    slots.renew();
    slots.retryNow();
    greetings.invalidateAll();
    database.catalog().schemaChanged();
  }

  /** Closes the backends as they become free, and sends the waiters to look for another pool. */
  void retire() {
    obsolete = true;
    replicas.values().forEach(BackendPool::retire);
    replicas.clear();
    dismissListener(RECONFIGURED);
    backends.forEach(Backend::outdate);
    slots.pause(true);
    slots.refuseAll(ConnectFailure.outage(RECONFIGURED));
  }
}
