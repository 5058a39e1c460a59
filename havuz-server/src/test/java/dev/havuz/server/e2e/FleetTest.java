package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.ReplicaSet;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Three poolers under one cap. Each reaches the server through a relay that can cut it off. */
class FleetTest {
  private static final int CAP = 6;

  @AutoClose private final ReplicaSet set = new ReplicaSet(0, "");
  private final List<AutoCloseable> opened = new ArrayList<>();
  private final List<FaultRelay> networks = new ArrayList<>();
  private final List<TestHavuz> poolers = new ArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private volatile boolean over;
  private WireClient census;

  @AfterEach
  void closeAll() throws Exception {
    over = true;
    threads.shutdown();
    Collections.reverse(opened);
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }

  @Test
  void theCapIsSharedByDemandAndOutlastsItsMembersAndItsLocks() {
    census = set.server(0).client().connect();
    opened.add(census);
    for (int i = 0; i < 3; i++) {
      FaultRelay network = FaultRelay.to(set.server(0).port());
      networks.add(network);
      opened.add(network);
      poolers.add(
          set.havuz("application_name=pooler" + i, network.port())
              .setting("threads", 1)
              .setting("fleet", "test")
              .setting("max_server_connections", CAP)
              .setting("host_check_timeout", 3)
              .start());
      opened.add(poolers.get(i));
    }
    load(0);
    awaitConnections(4, 0, 0);
    load(1);
    load(2);
    awaitConnections(2, 2, 2);

    // One loses its locks and cannot get them back, while its other connections work on.
    networks.get(0).holdNewConnections();
    census
        .query(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'havuz fleet'")
        .orThrow();
    awaitConnections(0, 3, 3);

    networks.get(1).close();
    awaitConnections(0, 0, 6);
  }

  private void load(int pooler) {
    for (int i = 0; i < CAP + 2; i++) {
      threads.execute(
          () -> {
            while (!over) {
              try (WireClient client = poolers.get(pooler).client().connect()) {
                while (!over && !client.query("SELECT pg_sleep(0.05)").disconnected()) {
                  // It keeps a connection busy.
                }
              } catch (RuntimeException cutOff) {
                LockSupport.parkNanos(50_000_000);
              }
            }
          });
    }
  }

  /** Checks the cap at every look on the way. */
  private void awaitConnections(int... expected) {
    await()
        .pollInterval(Duration.ofMillis(20))
        .until(
            () -> {
              List<String> names =
                  census
                      .query("SELECT application_name FROM pg_stat_activity WHERE usename = 'app'")
                      .rows()
                      .stream()
                      .map(row -> row.get(0))
                      .toList();
              assertThat(names).hasSizeLessThanOrEqualTo(CAP);
              return IntStream.range(0, expected.length)
                  .allMatch(i -> Collections.frequency(names, "pooler" + i) == expected[i]);
            });
  }
}
