package dev.havuz.pool;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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
  private final Set<Pool<C>> pools = ConcurrentHashMap.newKeySet();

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

  /** Creates an empty pool whose connections also count against {@code caps}. */
  public Pool<C> newPool(Connector<C> connector, PoolLimits limits, List<Cap<C>> caps) {
    Pool<C> pool = new Pool<>(this, connector, limits, caps);
    locked(() -> caps.forEach(cap -> cap.pools.add(pool)));
    pools.add(pool);
    return pool;
  }

  /** Creates a cap that is unlimited until {@link Cap#limit(int)} is called. */
  public Cap<C> newCap() {
    return new Cap<>(this);
  }

  /** Forgets a pool if it has no connection and no waiter, and says whether it did. */
  public boolean remove(Pool<C> pool) {
    lock.lock();
    try {
      if (!pool.isEmpty()) {
        return false;
      }
      pool.caps.all().forEach(cap -> cap.forget(pool));
      return pools.remove(pool);
    } finally {
      lock.unlock();
    }
  }

  /** Makes the decisions that time alone brings about. Time-outs are as fine as its period. */
  public void tick() {
    for (Pool<C> pool : pools) {
      locked(pool::tick);
    }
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
