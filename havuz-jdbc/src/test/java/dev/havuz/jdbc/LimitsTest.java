package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.management.ManagementFactory;
import java.sql.SQLTransientConnectionException;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Sizes, waits and lifetimes. They are the same on every database, so H2 stands in. */
class LimitsTest extends PoolFixture {
  private static final String SESSION = "SELECT SESSION_ID()";

  @BeforeEach
  void connect() {
    pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
  }

  @Test
  void anotherDatabaseGetsTheJdbcLevelReset() throws Exception {
    borrow(connection -> run(connection, "CREATE TABLE orders (id int)", "CREATE SCHEMA shop"));
    String session = ask(SESSION);
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          run(connection, "SET @tenant = 'acme'", "INSERT INTO orders VALUES (1)");
          connection.setSchema("SHOP");
          assertThat(connection.unwrap(org.h2.jdbc.JdbcConnection.class)).isNotNull();
        });
    assertThat(ask("SELECT COUNT(*) FROM orders")).isEqualTo("0");
    assertThat(ask("SELECT @tenant")).isEqualTo("acme");
    assertThat(ask(SESSION)).isEqualTo(session);
  }

  @Test
  void aTimeoutSaysWhoHoldsTheConnections() throws Exception {
    pool.setPoolName("shop");
    pool.setLeakDetectionThreshold(60_000);
    borrow(
        held -> {
          pool.setConnectionTimeout(50);
          assertThatThrownBy(pool::getConnection)
              .isInstanceOf(SQLTransientConnectionException.class)
              .hasMessageMatching(
                  "shop - Connection is not available, request timed out after 50ms \\(total=1,"
                      + " active=1, idle=0, waiting=0\\); held by thread main for \\d{2,}ms")
              .hasStackTraceContaining("Borrowed here");
        });
    assertThat(figures().getTimeoutCount()).isOne();
    assertThat(figures().getWaitTimeMillis()).isGreaterThanOrEqualTo(50);
  }

  @Test
  void aLeakIsLoggedOnceWithItsBorrowersStack() throws Exception {
    pool.setLeakDetectionThreshold(1);
    borrow(held -> until(() -> !logged("seems leaked").isEmpty()));
    until(() -> !logged("is back").isEmpty());
    assertThat(log)
        .filteredOn(event -> event.getMessage().contains("seems leaked"))
        .singleElement()
        .satisfies(
            event ->
                assertThat(
                        Arrays.toString(event.getThrowableProxy().getStackTraceElementProxyArray()))
                    .contains("aLeakIsLoggedOnceWithItsBorrowersStack"));
  }

  @Test
  void waitersAreServedInOrderAndTheQueueHasItsLimit() throws Exception {
    pool.setQueueLimit(5);
    List<Integer> served = new CopyOnWriteArrayList<>();
    borrow(
        held -> {
          for (int i = 0; i < 5; i++) {
            int place = i;
            AtomicReference<Thread> waiter = new AtomicReference<>();
            threads.submit(
                () -> {
                  waiter.set(Thread.currentThread());
                  borrow(connection -> served.add(place));
                  return null;
                });
            until(
                () ->
                    waiter.get() != null
                        && LockSupport.getBlocker(waiter.get()) instanceof Borrower);
          }
          assertThatThrownBy(pool::getConnection).hasMessageContaining("queueLimit is 5");
        });
    until(() -> served.size() == 5);
    assertThat(served).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  void aBusyBorrowerStarvesNobody() throws Exception {
    AtomicBoolean done = new AtomicBoolean();
    Future<?> hog =
        threads.submit(
            () -> {
              while (!done.get()) {
                pool.getConnection().close();
              }
              return null;
            });
    until(() -> figures().getBorrowCount() > 100_000);
    for (int i = 0; i < 200; i++) {
      pool.getConnection().close();
    }
    done.set(true);
    hog.get();
    assertThat(figures().getTimeoutCount()).isZero();
  }

  @Test
  void onlyATurnPassesTheQueueAndItEnds() throws Exception {
    try (ConnectionHandle handle = (ConnectionHandle) pool.getConnection()) {
      Backend backend = handle.backend;
      assertThat(Turns.mayPass(backend, backend.grantedAt)).isFalse();
      backend.turn = Turns.Stage.RUNNING;
      assertThat(Turns.mayPass(backend, backend.grantedAt + Turns.TURN_NANOS - 1)).isTrue();
      assertThat(Turns.mayPass(backend, backend.grantedAt + Turns.TURN_NANOS)).isFalse();
      backend.turn = Turns.Stage.FIRST_LOAN;
      backend.grantedAt -= Turns.TURN_NANOS;
      assertThat(Turns.mayPass(backend, backend.grantedAt)).as("after a long first loan").isFalse();
    }
  }

  @Test
  void anInterruptEndsAWaitAndLosesNoConnection() throws Exception {
    borrow(
        held -> {
          Thread.currentThread().interrupt();
          assertThatThrownBy(pool::getConnection).hasCauseInstanceOf(InterruptedException.class);
        });
    assertThat(Thread.interrupted()).isTrue();
    assertThat(figures().getThreadsAwaitingConnection()).isZero();
    assertThat(ask("SELECT 1")).isEqualTo("1");
  }

  @Test
  void anInterruptedThreadThatNeedNotWaitGetsACheckedConnection() throws Exception {
    String session = ask(SESSION);
    borrow(held -> ((ConnectionHandle) held).backend.doubt());
    Thread.currentThread().interrupt();
    pool.getConnection().close();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(ask(SESSION)).isEqualTo(session);
  }

  @Test
  void overflowOpensAtOnceAndClosesWhenIdle() throws Exception {
    pool.setMaxOverflow(1);
    borrow(
        first ->
            borrow(
                second -> {
                  pool.setConnectionTimeout(20);
                  assertThatThrownBy(pool::getConnection).hasMessageContaining("total=2");
                }));
    until(() -> figures().getTotalConnections() == 1);
  }

  @Test
  void itKeepsItsMinimumIdleAndLetsTheRestGo() throws Exception {
    pool.setMaximumPoolSize(5);
    pool.setMinimumIdle(2);
    pool.setIdleTimeout(1);
    borrow(held -> until(() -> figures().getTotalConnections() == 3));
    until(() -> figures().getTotalConnections() == 2);
    pool.setMaximumPoolSize(1);
    until(() -> figures().getTotalConnections() == 1);
  }

  @Test
  void aLifetimeEndsEvenForAConnectionInConstantUse() throws Exception {
    String first = ask(SESSION);
    pool.setMaxLifetime(50);
    while (ask(SESSION).equals(first)) {
      assertThat(Thread.interrupted()).as("out of time").isFalse();
    }
  }

  @Test
  void softEvictionSparesTheBorrower() throws Exception {
    String first = ask(SESSION);
    borrow(
        held -> {
          figures().softEvictConnections();
          assertThat(value(held, SESSION)).isEqualTo(first);
        });
    assertThat(ask(SESSION)).isNotEqualTo(first);
  }

  @Test
  void jmxHasTheFiguresWhileThePoolRuns() throws Exception {
    pool.setPoolName("a:b");
    MBeanServer jmx = ManagementFactory.getPlatformMBeanServer();
    ObjectName name = new ObjectName("dev.havuz:type=Pool,name=\"a:b\"");
    borrow(held -> assertThat(jmx.getAttribute(name, "ActiveConnections")).isEqualTo(1));
    assertThat(jmx.getAttribute(name, "IdleConnections")).isEqualTo(1);
    pool.close();
    assertThat(jmx.isRegistered(name)).isFalse();
  }

  @Test
  void aPoolForEachRequestIsWarnedOfOnce() {
    Churn churn = new Churn();
    for (int minutes = 0; minutes < 100; minutes++) {
      churn.started(pool, TimeUnit.MINUTES.toNanos(minutes));
    }
    assertThat(logged("share it")).isEmpty();
    for (int i = 0; i < 100; i++) {
      churn.started(pool, TimeUnit.DAYS.toNanos(1));
    }
    assertThat(logged("share it")).hasSize(1);
  }
}
