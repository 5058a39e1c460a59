package dev.havuz.pool;

/** Carries out a pool's decisions. Called under the {@link Broker}'s lock. */
public interface Connector<C> {
  /** Opens a connection, and later reports {@link Pool#opened} or {@link Pool#openFailed}. */
  void open(Slot<C> slot);

  /** Closes a connection, and later reports {@link Pool#closed}. */
  void close(Slot<C> slot, Retirement reason);

  /** Cleans a connection that came back dirty, and later reports it released or closed. */
  void clean(Slot<C> slot);

  /** Whether the pool should hold its minimum size just now. */
  boolean wantsMinimum();
}
