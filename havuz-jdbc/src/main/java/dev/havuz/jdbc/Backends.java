package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.havuz.pool.Broker;
import dev.havuz.pool.Connector;
import dev.havuz.pool.Pool;
import dev.havuz.pool.Retirement;
import dev.havuz.pool.Slot;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A pool's connections: opens, checks, restores and closes them, on the workers. */
final class Backends implements Connector<Backend> {
  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);

  private static final long FIRST_RETRY_MILLIS = 250;

  final Pool<Backend> pool;
  private final HavuzConfig config;
  private final String name;
  private final Dialer dialer;
  private final Executor workers;
  private final Set<Backend> all = ConcurrentHashMap.newKeySet();
  private final Set<String> advised = ConcurrentHashMap.newKeySet();

  /** The attempt that proved the configuration, until the pool asks for its first connection. */
  private final AtomicReference<@Nullable CompletableFuture<Backend>> first =
      new AtomicReference<>();

  private volatile @Nullable SQLException lastFailure;
  private volatile boolean closed;

  Backends(HavuzConfig config, Dialer dialer, Executor workers) {
    this.config = config;
    this.name = config.getPoolName();
    this.dialer = dialer;
    this.workers = workers;
    this.pool =
        new Broker<Backend>(1, System::nanoTime, new SplittableRandom())
            .newPool(this, Upkeep.limits(config, 0, 0), List.of());
  }

  /** Opens one connection, as {@code initializationFailTimeout} says. */
  void openFirst() throws SQLException {
    long patience = config.getInitializationFailTimeout();
    long start = System.nanoTime();
    while (patience >= 0) {
      CompletableFuture<Backend> attempt = connect();
      try {
        try {
          attempt.get();
          first.set(attempt);
          return;
        } catch (ExecutionException e) {
          SQLException failure = asSqlException(requireNonNull(e.getCause()));
          if (patience == 0 && Failures.isOutage(failure)) {
            return;
          }
          if (NANOSECONDS.toMillis(System.nanoTime() - start) + FIRST_RETRY_MILLIS > patience) {
            throw Failures.passOn(name + " cannot connect", failure);
          }
          Thread.sleep(FIRST_RETRY_MILLIS);
        }
      } catch (InterruptedException e) {
        attempt.cancel(false);
        throw Failures.interrupted(name, e);
      }
    }
  }

  /** A driver may wait for ever for a silent server, and must not keep its place meanwhile. */
  private CompletableFuture<Backend> connect() {
    CompletableFuture<Backend> attempt = new CompletableFuture<>();
    workers.execute(
        () -> {
          try {
            Backend backend = dialer.open();
            all.add(backend);
            if (!attempt.complete(backend) || closed) {
              close(backend, false);
            }
          } catch (Throwable e) {
            attempt.completeExceptionally(e);
          }
        });
    return attempt.orTimeout(config.loginMillis(), MILLISECONDS);
  }

  private static SQLException asSqlException(Throwable failure) {
    if (failure instanceof TimeoutException) {
      return new SQLTransientConnectionException("the server did not finish the login", "08001");
    }
    return failure instanceof SQLException sql
        ? sql
        : new SQLException(failure.toString(), failure);
  }

  @Override
  public void open(Slot<Backend> slot) {
    Objects.requireNonNullElseGet(first.getAndSet(null), this::connect)
        .whenCompleteAsync(
            (backend, failure) -> {
              if (failure == null) {
                lastFailure = null;
                backend.slot = slot;
                pool.opened(slot, backend);
              } else {
                openFailed(slot, asSqlException(failure));
              }
            },
            workers);
  }

  private void openFailed(Slot<Backend> slot, SQLException failure) {
    boolean isFirst = lastFailure == null;
    lastFailure = failure;
    if (isFirst && !closed) {
      LOG.warn("{} cannot connect, and keeps trying: {}", name, failure.getMessage());
    }
    pool.openFailed(slot, failure, Failures.isOutage(failure));
  }

  @Override
  public void close(Slot<Backend> slot, Retirement reason) {
    closeLater(slot.connection(), false);
  }

  private void close(Backend backend, boolean abort) {
    all.remove(backend);
    try {
      backend.close(abort);
    } catch (SQLException | RuntimeException | AbstractMethodError e) {
      LOG.debug("{}: closing a connection failed", name, e);
    }
  }

  private void closeLater(Backend backend, boolean abort) {
    workers.execute(
        () -> {
          close(backend, abort);
          pool.closed(backend.slot);
        });
  }

  /** Every idle connection counts as dirty, so that {@link Upkeep} can have it checked here. */
  @Override
  public void clean(Slot<Backend> slot) {
    Backend backend = slot.connection();
    workers.execute(
        () -> {
          if (backend.isNearServerTimeout(System.nanoTime())) {
            retire(backend, false);
          } else {
            releaseAfter(backend, () -> backend.check(config.getValidationTimeout()));
          }
        });
  }

  @Override
  public boolean wantsMinimum() {
    return true;
  }

  void release(Backend backend) {
    pool.release(backend.slot, 0, true);
  }

  void restoreLater(Backend backend, Traces traces) {
    pool.expectBack(backend.slot);
    workers.execute(() -> releaseAfter(backend, () -> backend.restore(traces)));
  }

  private void releaseAfter(Backend backend, Backend.Work work) {
    try {
      work.run();
    } catch (Throwable e) {
      discard(backend, e);
      return;
    }
    release(backend);
  }

  /** Closes a connection that no reset can make safe, and says whether this one is such. */
  boolean retireIfBeyondReset(Backend backend, Traces traces) {
    if (traces.residue == Residue.PERMANENT) {
      retire(backend, false);
      return true;
    }
    if (!backend.needsReset(traces)) {
      return false;
    }
    if (traces.unwrapped && !config.isKeepUnwrapped()) {
      adviseOnce(
          "a connection is replaced after unwrap, since the driver's object could reach the next"
              + " borrower; if that is frequent and yours keep no such object, set keepUnwrapped");
    } else if (!backend.session.canReset()) {
      adviseOnce(
          "this driver does not reset this server's sessions, so a connection is replaced after each"
              + " use; take the server's own driver, or set resetSession=false");
    } else {
      return false;
    }
    retire(backend, false);
    return true;
  }

  private void adviseOnce(String advice) {
    if (advised.add(advice)) {
      LOG.warn("{}: {}", name, advice);
    }
  }

  /** Drops a connection that has failed. What broke it may have broken the others too. */
  void discard(Backend backend, Throwable why) {
    if (!closed) {
      LOG.warn("{}: replacing a connection: {}", name, why.toString());
    }
    all.forEach(Backend::doubt);
    retire(backend, true);
  }

  /** See {@link Backend#close} for {@code abort}. */
  void retire(Backend backend, boolean abort) {
    pool.closing(backend.slot);
    closeLater(backend, abort);
  }

  /** Ends every connection, lent or not, and every wait. */
  void closeAll() {
    closed = true;
    pool.pause(true);
    pool.refuseAll(Failures.closed(name));
    for (Backend backend : all) {
      // Not by its loan, which ends before the rollback does.
      Slot<Backend> slot = backend.slot;
      boolean mayBeInTransaction = slot != null && slot.state() == Slot.State.LENT;
      workers.execute(() -> close(backend, mayBeInTransaction));
    }
  }

  boolean isClosed() {
    return closed;
  }

  Iterable<Backend> all() {
    return all;
  }

  int count() {
    return all.size();
  }

  List<ConnectionHandle> loans() {
    List<ConnectionHandle> loans = new ArrayList<>();
    for (Backend backend : all) {
      ConnectionHandle loan = backend.loan();
      if (loan != null) {
        loans.add(loan);
      }
    }
    return loans;
  }

  @Nullable SQLException lastFailure() {
    return lastFailure;
  }
}
