package dev.havuz.jdbc;

import dev.havuz.pool.Pool;
import dev.havuz.pool.Slot;
import dev.havuz.pool.Waiter;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that waits in the pool's queue. It parks, so a virtual one frees its carrier. */
final class Borrower extends Waiter<Backend> {
  private final Thread thread = Thread.currentThread();
  private final AtomicInteger waiting;
  private volatile @Nullable Slot<Backend> slot;
  private volatile @Nullable Exception refusal;

  /** Only a grant takes it off the count: until it woke, others would think that it still waits. */
  Borrower(AtomicInteger waiting) {
    super(0);
    this.waiting = waiting;
  }

  /** Returns null if refused, interrupted or out of time. A late grant counts. */
  @Nullable Slot<Backend> awaitAnswer(Pool<Backend> pool, long deadline) {
    while (slot == null && refusal == null) {
      long left = deadline - System.nanoTime();
      if (left <= 0 || thread.isInterrupted()) {
        pool.withdraw(this);
        break;
      }
      LockSupport.parkNanos(this, left);
    }
    return slot;
  }

  @Nullable Exception refusal() {
    return refusal;
  }

  @Override
  protected void granted(Slot<Backend> granted) {
    waiting.decrementAndGet();
    slot = granted;
    LockSupport.unpark(thread);
  }

  @Override
  protected void refused(Exception cause) {
    refusal = cause;
    LockSupport.unpark(thread);
  }

  @Override
  protected void timedOut() {
    throw new IllegalStateException("a borrower keeps its own time");
  }
}
