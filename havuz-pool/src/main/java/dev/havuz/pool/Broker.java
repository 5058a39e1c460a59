package dev.havuz.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;

/**
 * The pools of one process, and the lock and the clock that they share.
 *
 * <p>One lock covers them all because a {@link Cap} moves connections between pools. It is held for
 * a few list operations at a time. Decisions reach {@link Connector} and {@link Waiter} while it is
 * held, which keeps them in order, so those callbacks must only hand work to another thread or
 * queue, and must not call back into a pool.
 *
 * @param <C> the kind of connection
 */
public final class Broker<C> {
  final ReentrantLock lock = new ReentrantLock();
  final LongSupplier nanoClock;
  final RandomGenerator random;
  final int lanes;
  final Agenda<C> agenda = new Agenda<>();
  private long tickets;

  /**
   * Creates a broker with no pools.
   *
   * @param lanes how many threads borrow; handing a connection over within a lane is cheaper
   * @param random used under the lock only
   */
  public Broker(int lanes, LongSupplier nanoClock, RandomGenerator random) {
    this.lanes = lanes;
    this.nanoClock = nanoClock;
    this.random = random;
  }

  /**
   * Creates an empty pool whose connections also count against {@code caps}. List them from the
   * narrowest to the widest, which is the order in which a pool waits for them.
   */
  public Pool<C> newPool(Connector<C> connector, PoolLimits limits, List<Cap<C>> caps) {
    lock.lock();
    try {
      Pool<C> pool = new Pool<>(this, connector, limits, caps);
      pool.wake();
      return pool;
    } finally {
      lock.unlock();
    }
  }

  /** Creates a cap that is unlimited until {@link Cap#limit(int)} is called. */
  public Cap<C> newCap() {
    return new Cap<>(this);
  }

  /** Forgets a pool if it has no connection and no waiter, and says whether it did. */
  public boolean remove(Pool<C> pool) {
    lock.lock();
    try {
      return pool.leave();
    } finally {
      lock.unlock();
    }
  }

  /** Makes the decisions that time alone brings about. Time-outs are as fine as its period. */
  public void tick() {
    List<Pool<C>> due = new ArrayList<>();
    locked(() -> due.addAll(agenda.due(nanoClock.getAsLong())));
    due.forEach(pool -> locked(pool::tick));
  }

  /** A number that is greater than all before it. */
  long nextTicket() {
    return tickets++;
  }

  void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }
}
