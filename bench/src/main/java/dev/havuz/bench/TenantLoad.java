package dev.havuz.bench;

import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** One run of all tenants against one pooler. Every run has the same arrival times. */
final class TenantLoad {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final Map<Tenant, Queue<Long>> micros = new ConcurrentHashMap<>();
  private final Set<String> backends = ConcurrentHashMap.newKeySet();
  private long start;
  private long measuredFrom;
  private long end;

  private TenantLoad() {}

  static TenantLoad run(int port, int warmupSeconds, int seconds) throws Exception {
    TenantLoad load = new TenantLoad();
    List<WireClient> clients = new ArrayList<>();
    List<Callable<Void>> drivers = new ArrayList<>();
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Tenant tenant : Tenant.all()) {
        for (int i = 0; i < tenant.clients(); i++) {
          WireClient client =
              WireClient.tcp(port)
                  .user(Rig.LOGIN)
                  .database(tenant.database())
                  .timeout(PATIENCE)
                  .connect();
          clients.add(client);
          client.query("TABLE item").orThrow();
          drivers.add(
              () -> {
                load.drive(tenant, client);
                return null;
              });
        }
      }
      load.start = System.nanoTime();
      load.measuredFrom = load.start + TimeUnit.SECONDS.toNanos(warmupSeconds);
      load.end = load.measuredFrom + TimeUnit.SECONDS.toNanos(seconds);
      for (Future<Void> driver : threads.invokeAll(drivers)) {
        driver.get();
      }
      return load;
    } finally {
      threads.shutdownNow();
      clients.forEach(WireClient::close);
    }
  }

  List<Long> micros(List<Tenant> tenants) {
    return tenants.stream()
        .filter(micros::containsKey)
        .map(micros::get)
        .flatMap(Queue::stream)
        .toList();
  }

  /** How many different backends answered: the cap, and one more for each that was replaced. */
  int backends() {
    return backends.size();
  }

  /** Latency counts from when a request was due, so one that is held up cannot hide the next. */
  private void drive(Tenant tenant, WireClient client) throws InterruptedException {
    SplittableRandom random = new SplittableRandom(tenant.number());
    Queue<Long> latencies = micros.computeIfAbsent(tenant, key -> new ConcurrentLinkedQueue<>());
    for (long due = next(tenant, start, random); due - end < 0; due = next(tenant, due, random)) {
      TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
      String backend = client.query(tenant.sql()).value();
      if (due - measuredFrom >= 0) {
        latencies.add(TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - due));
        backends.add(backend);
      }
    }
  }

  private static long next(Tenant tenant, long last, SplittableRandom random) {
    return tenant.isBusy()
        ? System.nanoTime()
        : last + (long) (random.nextExponential() / tenant.perSecond() * 1e9);
  }
}
