package dev.havuz.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The order of runs: AB, BA, AB and so on, so that a steady drift favours nobody. */
final class Schedule {
  private Schedule() {}

  static <T> List<T> of(List<T> targets, int rounds) {
    List<T> round = new ArrayList<>(targets);
    List<T> runs = new ArrayList<>();
    for (int i = 0; i < rounds; i++) {
      runs.addAll(round);
      Collections.reverse(round);
    }
    return runs;
  }
}
