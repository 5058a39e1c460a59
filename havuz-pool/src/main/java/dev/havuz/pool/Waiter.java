package dev.havuz.pool;

import org.jspecify.annotations.Nullable;

/**
 * One request for a connection. Once queued it is granted, refused or withdrawn, exactly once. The
 * callbacks run under the {@link Broker}'s lock.
 */
public abstract class Waiter<C> {
  final int lane;
  long ticket = -1;
  long since;
  boolean queued;
  @Nullable Waiter<C> previous;
  @Nullable Waiter<C> next;

  protected Waiter(int lane) {
    this.lane = lane;
  }

  /** The waiter now holds {@code slot}, and must release it or report it closed. */
  protected abstract void granted(Slot<C> slot);

  /** The pool's wait time-out ran out. */
  protected abstract void timedOut();

  /** No connection can be had, for the reason that was given to the pool. */
  protected abstract void refused(Exception cause);

  /**
   * How well an idle connection suits the waiter. The best of its own lane is taken, unless that is
   * negative and another lane has a better one. Called only by the waiter's own {@code acquire}.
   */
  protected int rank(C connection) {
    return 0;
  }

  /** Whether, of the idle connections that suit it, it takes the longest idle and not the best. */
  protected boolean takesLongestIdle() {
    return false;
  }

  /**
   * Whether it needs a connection that is opened for it alone, and that it will close rather than
   * release. That takes a place like any other, if need be that of an idle one. A failure to open
   * it is only this waiter's, who cannot withdraw once the opening has begun.
   */
  protected boolean isDedicated() {
    return false;
  }

  /** Whether to go on waiting while the server cannot be reached. */
  protected boolean outwaitsOutage() {
    return true;
  }
}
