package dev.havuz.pool;

import dev.havuz.pool.Slot.State;

/** How many slots of a pool are in each state, and the one place where a slot changes state. */
final class Census<C> {
  final IdleSlots<C> idle;
  private final int[] counts = new int[State.values().length];
  private int connections;
  private int generation;

  /** The open connections that a waiter can hope for: not dedicated, nor from before a renewal. */
  private int reusable;

  /** The slots of {@link Waiter#isDedicated} waiters, which serve no other. */
  private int dedicatedLent;

  private int dedicatedOpening;

  Census(int lanes) {
    this.idle = new IdleSlots<>(lanes);
  }

  int count(State state) {
    return counts[state.ordinal()];
  }

  int connections() {
    return connections;
  }

  int generation() {
    return generation;
  }

  /** The connections being opened for whoever is first when they are ready. */
  int openingForAnyone() {
    return count(State.OPENING) - dedicatedOpening;
  }

  boolean hasReusable() {
    return reusable > 0;
  }

  boolean hasWorking() {
    return count(State.IDLE) + count(State.LENT) + count(State.CLEANING) > dedicatedLent;
  }

  void renew() {
    generation++;
    reusable = 0;
  }

  void add(Slot<C> slot) {
    tally(slot, 1);
    connections++;
    slot.pool.share.occupy(slot);
  }

  void move(Slot<C> slot, State to) {
    if (slot.state == State.IDLE) {
      idle.remove(slot);
    }
    if ((to == State.CLOSING || to == State.GONE) && slot.state != State.CLOSING) {
      slot.pool.share.shrink();
    }
    tally(slot, -1);
    slot.state = to;
    if (to == State.GONE) {
      connections--;
      return;
    }
    tally(slot, 1);
    if (to == State.IDLE) {
      idle.add(slot);
    }
  }

  private void tally(Slot<C> slot, int delta) {
    State state = slot.state;
    if (slot.dedicated) {
      dedicatedOpening += state == State.OPENING ? delta : 0;
      dedicatedLent += state == State.LENT ? delta : 0;
    }
    boolean works = state == State.IDLE || state == State.LENT || state == State.CLEANING;
    if (works && !slot.dedicated && slot.generation == generation) {
      reusable += delta;
    }
    counts[state.ordinal()] += delta;
    if (state == State.CLOSING) {
      slot.caps.forEach(cap -> cap.closing += delta);
    }
  }
}
