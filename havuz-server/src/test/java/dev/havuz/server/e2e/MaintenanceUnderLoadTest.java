package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an operator does on purpose costs no transaction that has begun. */
class MaintenanceUnderLoadTest {
  private static final int CLIENTS = 8;

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AutoClose private final TestHavuz old = pooler();
  @AutoClose private final TestHavuz next = pooler();
  private final AtomicInteger commits = new AtomicInteger();
  private final AtomicInteger reconnects = new AtomicInteger();
  private final AtomicBoolean over = new AtomicBoolean();

  @BeforeEach
  void start() {
    SharedPostgres.resetSchema();
    SharedPostgres.execute("CREATE TABLE commits ()");
    old.start();
  }

  @Test
  void reloadAndPauseCostNoConnection() {
    underLoad(
        () -> {
          for (int size : List.of(1, 5, 2)) {
            old.database("app", "pool_size=" + size + " application_name=n" + size).reload();
            awaitProgress();
            old.admin("PAUSE").orThrow();
            old.admin("RESUME").orThrow();
            awaitProgress();
          }
        });

    assertThat(reconnects).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"WAIT_FOR_CLIENTS", "WAIT_FOR_SERVERS"})
  void aSecondPoolerTakesThePortOver(String how) {
    underLoad(
        () -> {
          try (WireClient console = old.client().user("admin").database("pgbouncer").connect()) {
            next.setting("listen_port", old.port()).start();
            console.query("SHUTDOWN " + how).orThrow();
          }
          old.awaitStop();
          awaitProgress();
        });
  }

  @Test
  void aShutdownWaitsForATransactionThatHasNoBackendYet() {
    try (WireClient client = old.client().connect()) {
      begin(client);
      client.query("COMMIT").orThrow();
      client.query("BEGIN").orThrow();

      old.admin("SHUTDOWN WAIT_FOR_SERVERS").orThrow();

      client.query("INSERT INTO commits DEFAULT VALUES").orThrow();
      assertThat(client.query("COMMIT").tags()).containsExactly("COMMIT");
    }
  }

  private static TestHavuz pooler() {
    return new TestHavuz().setting("so_reuseport", 1).database("app", "pool_size=3");
  }

  private void underLoad(Runnable maintenance) {
    List<CompletableFuture<Void>> clients =
        Stream.generate(() -> CompletableFuture.runAsync(this::work, threads))
            .limit(CLIENTS)
            .toList();
    try {
      awaitProgress();
      maintenance.run();
    } finally {
      over.set(true);
      clients.forEach(CompletableFuture::join);
    }
    assertThat(SharedPostgres.execute("SELECT count(*) FROM commits").value())
        .isEqualTo(commits.toString());
  }

  private void awaitProgress() {
    int before = commits.get();
    await().until(() -> commits.get() > before + 5 * CLIENTS);
  }

  /**
   * Like an application's pool, it renews its connection now and then, and when that has failed.
   */
  private void work() {
    while (!over.get()) {
      try (WireClient client = old.client().attempt()) {
        for (int i = 0; i < 20 && begins(client); i++) {
          assertThat(client.query("INSERT INTO commits DEFAULT VALUES").sqlState())
              .isEqualTo("00000");
          assertThat(client.query("COMMIT").tags()).containsExactly("COMMIT");
          commits.incrementAndGet();
        }
      } catch (UncheckedIOException whileConnecting) {
        reconnects.incrementAndGet();
      }
    }
  }

  private boolean begins(WireClient client) {
    boolean begun = !client.greeting().disconnected() && !client.query("BEGIN").disconnected();
    if (!begun) {
      reconnects.incrementAndGet();
    }
    return begun;
  }
}
