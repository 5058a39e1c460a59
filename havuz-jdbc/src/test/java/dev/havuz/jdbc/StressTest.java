package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Many threads on few connections. */
class StressTest extends PoolFixture {
  private static final int SIZE = 3;
  private static final int THREADS = 24;

  private final String name = UUID.randomUUID().toString();

  @BeforeEach
  void connect() {
    Postgres.use(pool);
    pool.setPoolName(name);
    pool.setMaximumPoolSize(SIZE);
    pool.addDataSourceProperty("ApplicationName", name);
  }

  private List<Future<?>> inEachThread(Callable<?> work) {
    return IntStream.range(0, THREADS).<Future<?>>mapToObj(i -> threads.submit(work)).toList();
  }

  @Test
  void noBorrowerSeesAnothersState() throws Exception {
    Postgres.SERVER.execute("CREATE TABLE ledger (id int)");
    pool.setMaxLifetime(300);
    AtomicInteger committed = new AtomicInteger();
    Callable<?> work =
        () -> {
          for (int i = 0; i < 100; i++) {
            borrow(connection -> takeATurn(connection, committed));
          }
          return null;
        };
    for (Future<?> thread : inEachThread(work)) {
      thread.get();
    }
    assertThat(ask("SELECT count(*) FROM ledger")).isEqualTo(committed.toString());
    assertThat(figures().getActiveConnections()).isZero();
    assertThat(logged("replacing")).isEmpty();
  }

  private static void takeATurn(Connection connection, AtomicInteger committed)
      throws SQLException {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    if (random.nextInt(4) == 0) {
      return;
    }
    assertThat(
            value(
                connection,
                "SELECT concat(current_user, current_setting('app.tenant', true),"
                    + " pg_advisory_unlock(pg_backend_pid()), txid_current_if_assigned())"))
        .isEqualTo("postgresf");
    String tenant = "t" + random.nextInt(1_000_000);
    run(connection, "SET app.tenant = " + tenant, "SELECT pg_advisory_lock(pg_backend_pid())");
    connection.setAutoCommit(false);
    run(connection, "INSERT INTO ledger VALUES (1)", "SET ROLE pg_monitor");
    assertThat(value(connection, "SHOW app.tenant")).isEqualTo(tenant);
    if (random.nextBoolean()) {
      connection.commit();
      committed.incrementAndGet();
    }
  }

  @Test
  void noConnectionIsLentTwiceOrLostAmongInterruptsAndTimeouts() throws Exception {
    pool.getConnection().close();
    pool.setConnectionTimeout(2);
    Set<Backend> held = ConcurrentHashMap.newKeySet();
    List<Thread> workers = new CopyOnWriteArrayList<>();
    Callable<?> work =
        () -> {
          workers.add(Thread.currentThread());
          while (figures().getBorrowCount() < 300_000) {
            try (ConnectionHandle handle = (ConnectionHandle) pool.getConnection()) {
              assertThat(held.add(handle.backend)).isTrue();
              if (ThreadLocalRandom.current().nextInt(500) == 0) {
                workers.get(ThreadLocalRandom.current().nextInt(workers.size())).interrupt();
                LockSupport.parkNanos(1_000_000);
              }
              held.remove(handle.backend);
            } catch (SQLException e) {
              assertThat(e.getMessage()).containsAnyOf("timed out", "interrupted");
              Thread.interrupted();
            }
          }
          return null;
        };
    for (Future<?> thread : inEachThread(work)) {
      thread.get();
    }
    pool.setConnectionTimeout(30_000);
    assertThat(figures().getThreadsAwaitingConnection()).isZero();
    borrow(
        a ->
            borrow(b -> borrow(c -> assertThat(figures().getActiveConnections()).isEqualTo(SIZE))));
  }

  @Test
  void closingUnderLoadEndsEveryWaitConnectionAndThread() throws Exception {
    pool.setConnectionTimeout(0);
    Connection neverReturned = pool.getConnection();
    List<Future<?>> load =
        inEachThread(
            () -> {
              while (true) {
                ask("SELECT now()");
              }
            });
    until(() -> figures().getBorrowCount() > 300);
    pool.close();
    for (Future<?> thread : load) {
      assertThatThrownBy(thread::get).hasCauseInstanceOf(SQLException.class);
    }
    assertThat(neverReturned.isClosed()).isTrue();
    neverReturned.close();
    String sessions = "SELECT FROM pg_stat_activity WHERE application_name = '" + name + "'";
    until(() -> Postgres.SERVER.execute(sessions).isEmpty());
    until(
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith(name)));
  }
}
