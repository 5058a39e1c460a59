package dev.havuz.pool;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One place in a pool. It counts against every limit from before its connection is opened until
 * after it is closed, so that the server never sees more than the limits allow.
 *
 * <pre>
 * OPENING ──► IDLE ◄──► LENT          any but OPENING ──► CLOSING
 *              ▲        ▲▼            any ──► GONE
 *              └──────► CLEANING
 * </pre>
 */
public final class Slot<C> {
  /** Where a slot is in its life. */
  public enum State {
    OPENING,
    IDLE,
    LENT,
    CLEANING,
    CLOSING,
    GONE
  }

  final Pool<C> pool;
  final List<Cap<C>> caps;
  final int generation;
  final double lifetimeShare;
  State state = State.OPENING;
  @Nullable C connection;
  int lane;
  long openedAt;
  long idleSince;
  boolean used;
  boolean dirty;
  boolean doomed;
  boolean dedicated;
  boolean reserve;

  /** The pool that gets this place once the connection has closed. */
  @Nullable Share<C> heir;

  /** The waiter that gets this connection, or the next in this place, ahead of all others. */
  @Nullable Waiter<C> claimant;

  Slot(Pool<C> pool, int lane, double lifetimeShare) {
    this.pool = pool;
    this.lane = lane;
    this.caps = pool.share.caps();
    this.generation = pool.census.generation();
    this.lifetimeShare = lifetimeShare;
  }

  /** The connection, once it is open. */
  public C connection() {
    return requireNonNull(connection);
  }

  /** The waiter that it is being opened for alone, if any. For {@link Connector#open}. */
  public @Nullable Waiter<C> dedicatedTo() {
    return dedicated ? claimant : null;
  }

  /** Whether it is beyond the pool's size, and was opened from its reserve. */
  public boolean isReserve() {
    return reserve;
  }

  /** The lane to open the connection on, or that it was last released on. */
  public int lane() {
    return lane;
  }

  /** Whether it will be closed as soon as it is free; only a hint, like the state. */
  public boolean isObsolete() {
    return doomed || generation != pool.census.generation();
  }

  /** The state; only a hint unless the caller holds the slot. */
  public State state() {
    return state;
  }
}
