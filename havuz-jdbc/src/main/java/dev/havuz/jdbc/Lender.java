package dev.havuz.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.havuz.pool.Pool;
import dev.havuz.pool.Slot;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Lends connections and takes them back.
 *
 * <p>The {@link Pool} decides, under its lock and in order of arrival. In front of it stands a
 * {@link Shelf} of connections that the pool counts as lent, which go from borrower to borrower
 * with no lock. At every {@link #recall} a new round begins, and each goes back through the pool,
 * where limits and lifetimes apply.
 *
 * <p>While somebody waits, a returned connection goes to the first in the queue. {@link Turns}
 * makes the one exception.
 */
final class Lender {

  /** A check with less time for it could condemn a good connection. */
  private static final long LEAST_CHECK_MILLIS = 250;

  final Backends backends;
  private final Statistics statistics;
  private final HavuzConfig config;
  private final Pool<Backend> pool;
  private final Shelf<Backend> shelf;
  private final Threads threads;
  private final AtomicInteger waiting = new AtomicInteger();
  private final AtomicBoolean sweepDue = new AtomicBoolean();
  private final Turns turns = new Turns();
  private volatile int round;

  Lender(HavuzConfig config, Backends backends, Threads threads, Statistics statistics) {
    this.config = config;
    this.backends = backends;
    this.pool = backends.pool;
    this.threads = threads;
    this.statistics = statistics;
    this.shelf = new Shelf<>(config.capacity());
  }

  Connection borrow() throws SQLException {
    long now = System.nanoTime();
    Backend backend = shelf.take();
    if (backend == null || backend.needsCheck(now)) {
      long asked = now;
      try {
        backend = obtain(backend, asked + MILLISECONDS.toNanos(config.getConnectionTimeout()));
      } finally {
        now = System.nanoTime();
        statistics.waited(now - asked);
      }
    }
    Throwable origin =
        config.getLeakDetectionThreshold() > 0 ? new Throwable("Borrowed here") : null;
    ConnectionHandle handle =
        new ConnectionHandle(this, backend, Thread.currentThread(), now, origin);
    backend.lendTo(handle);
    statistics.borrowed();
    return handle;
  }

  /** Gets a connection that is known to work, starting with {@code candidate} if there is one. */
  private Backend obtain(@Nullable Backend candidate, long deadline) throws SQLException {
    Backend backend = candidate == null ? acquire(deadline) : candidate;
    for (long now = System.nanoTime(); backend.needsCheck(now); now = System.nanoTime()) {
      long left = NANOSECONDS.toMillis(deadline - now);

      if (left <= 0) {
        backends.release(backend);
        throw failure(null);
      }
      try {
        long millis = Math.min(Math.max(left, LEAST_CHECK_MILLIS), config.getValidationTimeout());
        check(backend, millis);
        break;
      } catch (SQLException | RuntimeException e) {
        backends.discard(backend, e);
        backend = acquire(deadline);
      }
    }
    return backend;
  }

  /** An interrupted virtual thread would lose the socket of one connection after another. */
  private static void check(Backend backend, long millis) throws SQLException {
    boolean interrupted = Thread.interrupted();
    try {
      backend.check(millis);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Backend acquire(long deadline) throws SQLException {
    // Counted before the last look at the shelf, as a return is shelved before it reads the count.
    int place = waiting.incrementAndGet();
    Backend shelved = shelf.take();
    if (shelved != null) {
      waiting.decrementAndGet();
      return shelved;
    }
    int limit = config.getQueueLimit();
    if (limit > 0 && place > limit + Math.max(0, config.capacity() - pool.status().lent())) {
      waiting.decrementAndGet();
      throw unavailable("the queue for connections is full (queueLimit is " + limit + ")");
    }
    Turns.Stage turn = turns.onAsking();
    Borrower borrower = new Borrower(waiting);
    Slot<Backend> slot = pool.acquire(borrower);
    if (slot != null) {
      waiting.decrementAndGet();
    } else {
      slot = borrower.awaitAnswer(pool, backends.isClosed() ? System.nanoTime() : deadline);
    }
    if (slot == null) {
      waiting.decrementAndGet();
      throw failure(borrower.refusal());
    }
    Backend backend = slot.connection();
    backend.round = round;
    backend.turn = turn;
    backend.grantedAt = System.nanoTime();
    return backend;
  }

  private SQLException failure(@Nullable Exception refusal) {
    if (backends.isClosed()) {
      return Failures.closed(config.getPoolName());
    }
    if (refusal != null) {
      return Failures.passOn(config.getPoolName() + " cannot connect", refusal);
    }
    return Thread.currentThread().isInterrupted()
        ? Failures.interrupted(config.getPoolName(), new InterruptedException())
        : timedOut();
  }

  private SQLException timedOut() {
    statistics.timedOut();
    return unavailable(
        "Connection is not available, request timed out after "
            + config.getConnectionTimeout()
            + "ms");
  }

  private SQLException unavailable(String why) {
    return Holders.explain(
        config.getPoolName() + " - " + why, backends, waiting(), System.nanoTime());
  }

  /** Takes back a connection that was used, and has it put right. */
  void takeBack(Backend backend, long lentAt, Traces traces) {
    try {
      if (traces.unwrapped && backend.session.mayBeCopying()) {
        backends.retire(backend, true);
        return;
      }
      backend.rollBack(traces);
      if (backends.retireIfBeyondReset(backend, traces)) {
        return;
      }
      backend.deferReset(traces);
      // If somebody is waiting for this very connection, a third thread would only delay it.
      if (backend.needsReset(traces) && !backend.resetsQuickly() && waiting.get() == 0) {
        backends.restoreLater(backend, traces);
        return;
      }
      backend.restore(traces);
    } catch (SQLException | RuntimeException e) {
      backends.discard(backend, e);
      return;
    }
    takeBack(backend, lentAt);
  }

  /** Takes back a clean connection. */
  void takeBack(Backend backend, long lentAt) {
    boolean passing = waiting.get() > 0;
    if (passing && Turns.isLeisurely(backend, lentAt)) {
      // What lies there now was left by a thread that is not coming back.
      shelf.drain(backends::release);
    }
    if (backend.round != round
        || (passing && !Turns.mayPass(backend, lentAt))
        || !shelf.put(backend)) {
      backends.release(backend);
      turns.gave();
    } else if (passing) {
      sweepSoon();
    } else if (waiting.get() > 0) {
      shelf.drain(backends::release);
    }
  }

  /** The thread that shelved a connection past the queue may never come back for it. */
  private void sweepSoon() {
    if (!sweepDue.get() && sweepDue.compareAndSet(false, true)) {
      threads.timer.schedule(
          () -> {
            sweepDue.set(false);
            shelf.drain(backends::release);
          },
          Turns.TURN_NANOS,
          NANOSECONDS);
    }
  }

  /** Has every connection go back to the pool, now or at its next return. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // Any change will do.
  void recall() {
    round++;
    shelf.drain(backends::release);
  }

  int waiting() {
    return waiting.get();
  }
}
