package dev.havuz.jdbc;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Free things that any thread can take without a lock. A thread starts at a cell of its own, so it
 * tends to get back what it put, and busy threads share no cache line.
 */
final class Shelf<T> {
  private static final int MOST_CELLS = 64;
  private static final int SPACING = 32;

  private final AtomicReferenceArray<@Nullable T> cells;
  private final int mask;

  Shelf(int size) {
    int count = Integer.highestOneBit(Math.min(size, MOST_CELLS) * 2 - 1);
    mask = count - 1;
    cells = new AtomicReferenceArray<>((count + 1) * SPACING);
  }

  /** Says whether there was room. */
  boolean put(T thing) {
    int home = home();
    for (int i = 0; i <= mask; i++) {
      int cell = cell(home + i);
      if (cells.get(cell) == null && cells.compareAndSet(cell, null, thing)) {
        return true;
      }
    }
    return false;
  }

  @Nullable T take() {
    int home = home();
    for (int i = 0; i <= mask; i++) {
      T thing = take(cell(home + i));
      if (thing != null) {
        return thing;
      }
    }
    return null;
  }

  private @Nullable T take(int cell) {
    return cells.get(cell) == null ? null : cells.getAndSet(cell, null);
  }

  /** Takes all that is there, in one pass. */
  void drain(Consumer<T> taker) {
    for (int i = 0; i <= mask; i++) {
      T thing = take(cell(i));
      if (thing != null) {
        taker.accept(thing);
      }
    }
  }

  /** The first cell is clear of the array's length, which every thread reads. */
  private int cell(int index) {
    return ((index & mask) + 1) * SPACING;
  }

  private static int home() {
    return (int) Thread.currentThread().getId();
  }
}
