package dev.havuz.server.monitor;

import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Client;
import dev.havuz.server.client.Clients;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import dev.havuz.server.session.Loan;
import dev.havuz.server.session.Session;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * Looks at every pool and client 60 times in a {@code stats_period}. One thread ticks; any may ask.
 */
public final class PoolWatch {
  /** How often {@link #tick} is to be called, and so the least time between two looks. */
  public static final Duration TICK = Duration.ofMillis(200);

  private static final int MAX_SAMPLES = 60;
  private static final int MIN_SAMPLES = 5;
  private static final int MAX_SETTINGS = 8;

  /** However long the period, a leak is found within this time. */
  private static final Duration MAX_PAUSE = Duration.ofSeconds(10);

  private final Pools pools;
  private final Clients clients;
  private final Leaks leaks = new Leaks();
  private final LockInquiries locks = new LockInquiries();
  private volatile Map<BackendPool, Samples> recent = Map.of();
  private long ticks;

  public PoolWatch(Pools pools, Clients clients) {
    this.pools = pools;
    this.clients = clients;
  }

  public void tick(Config config) {
    long inPeriod = config.get(Settings.STATS_PERIOD).dividedBy(TICK);
    long pause = Math.max(1, Math.min(MAX_PAUSE.dividedBy(TICK), inPeriod / MAX_SAMPLES));
    if (++ticks % pause == 0) {
      look(config, (int) Math.max(MIN_SAMPLES, Math.min(MAX_SAMPLES, inPeriod / pause)));
    }
  }

  public List<Holder> holders() {
    return Holder.among(clients.all(), System.nanoTime());
  }

  public List<Leak> leaks() {
    return leaks.present();
  }

  /** May ask servers about locks, and takes two seconds at most. */
  public CompletableFuture<List<Advice>> advice() {
    List<CompletableFuture<List<Advice>>> parts =
        recent.values().stream()
            .filter(samples -> samples.all().size() >= MIN_SAMPLES)
            .sorted(Comparator.comparing(Samples::longestWait).reversed())
            .map(this::advise)
            .toList();
    return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            done ->
                parts.stream()
                    .flatMap(part -> part.join().stream())
                    .sorted(Comparator.comparing(Advice::kind).thenComparing(Advice::database))
                    .toList());
  }

  private CompletableFuture<List<Advice>> advise(Samples samples) {
    Diagnosis diagnosis = new Diagnosis(samples);
    Duration period = samples.pool().settings().config().get(Settings.STATS_PERIOD);
    return diagnosis
        .suspect()
        .map(backend -> locks.about(backend, period))
        .orElseGet(() -> CompletableFuture.completedFuture(Optional.empty()))
        .thenApply(diagnosis::advise);
  }

  private void look(Config config, int length) {
    long now = System.nanoTime();
    List<Client> connected = clients.all();
    List<Holder> holders = Holder.among(connected, now);
    leaks.inspect(holders, config.get(Settings.LEAK_DETECTION_THRESHOLD), now);
    Map<BackendPool, List<Holder>> byPool =
        holders.stream().collect(Collectors.groupingBy(Holder::pool));
    Map<BackendPool, Set<String>> settings = sessionSettings(connected);
    Map<BackendPool, Samples> next = new HashMap<>();
    // A queue at a paused pool says nothing about it.
    for (BackendPool pool : pools.isPaused() ? List.<BackendPool>of() : pools.pools()) {
      if (!pool.database().isPaused() && !pool.isObsolete()) {
        List<Holder> own = byPool.getOrDefault(pool, List.of());
        Sample sample =
            Sample.of(pool.slots().status(), own, settings.getOrDefault(pool, Set.of()));
        next.put(pool, recent.getOrDefault(pool, Samples.of(pool)).with(sample, own, length));
      }
    }
    recent = next;
  }

  private static Map<BackendPool, Set<String>> sessionSettings(List<Client> connected) {
    Map<BackendPool, Set<String>> found = new HashMap<>();
    for (Client client : connected) {
      Session session = client.session();
      BackendPool pool = client.pool();
      if (session == null || pool == null || pool.database().catalog().settingsRead().isEmpty()) {
        continue;
      }
      for (String name : Loan.sessionSettings(session)) {
        Set<String> names = found.computeIfAbsent(pool, first -> new HashSet<>());
        if (names.size() < MAX_SETTINGS
            && pool.database().catalog().settingsRead().contains(name)) {
          names.add(name);
        }
      }
    }
    return found;
  }
}
