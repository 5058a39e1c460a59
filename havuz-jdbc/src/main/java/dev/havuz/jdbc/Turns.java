package dev.havuz.jdbc;

import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Decides when a returned connection may pass the queue.
 *
 * <p>Handing it to a waiter costs a switch of threads, which is more than a short loan takes. So a
 * thread that borrows again as soon as it has returned gets a turn: the connection stays on the
 * shelf until a loan begins {@link #TURN_NANOS} after the pool granted it. A waiter thus loses at
 * most one turn for each waiter before it. Other threads' returns go straight to the queue.
 */
final class Turns {
  static final long TURN_NANOS = 1_000_000;

  private static final long EAGER_NANOS = 20_000;
  private static final int CELLS = 256;

  /** Where a connection is in a turn. */
  enum Stage {
    NONE,
    FIRST_LOAN,
    RUNNING
  }

  /** When each thread last gave a connection to the queue. Sharing a cell only misjudges one. */
  private final AtomicLongArray gaveAt = new AtomicLongArray(CELLS);

  /** Notes that this thread has just given a connection to the queue. */
  void gave() {
    gaveAt.setOpaque(cell(), System.nanoTime());
  }

  /** What this thread gets, if it asks for a connection now. */
  Stage onAsking() {
    long since = System.nanoTime() - gaveAt.getOpaque(cell());
    return since >= 0 && since < EAGER_NANOS ? Stage.FIRST_LOAN : Stage.NONE;
  }

  /** Only the first loan is timed to its end, since the clock is half of what a loan costs. */
  static boolean mayPass(Backend backend, long lentAt) {
    if (backend.turn == Stage.FIRST_LOAN) {
      backend.turn = Stage.RUNNING;
      return System.nanoTime() - backend.grantedAt < TURN_NANOS;
    }
    return backend.turn == Stage.RUNNING && lentAt - backend.grantedAt < TURN_NANOS;
  }

  /** Whether its loans follow each other so slowly that a look at the shelf adds nothing to one. */
  static boolean isLeisurely(Backend backend, long lentAt) {
    long previous = backend.contendedAt;
    backend.contendedAt = lentAt;
    return lentAt - previous > EAGER_NANOS;
  }

  private static int cell() {
    return (int) Thread.currentThread().getId() & (CELLS - 1);
  }
}
