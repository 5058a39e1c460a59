package dev.havuz.bench.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * One line of the comparison.
 *
 * @param cycle a method of {@link Cycles}
 * @param threads or {@link #VIRTUAL}
 * @param latency whether to time single cycles, rather than count them
 */
record Row(boolean stub, String cycle, int threads, boolean latency) {
  static final int VIRTUAL = 0;
  private static final int POOL_SIZE = 10;

  static List<Row> all() {
    List<Row> rows = new ArrayList<>();
    for (boolean stub : List.of(true, false)) {
      for (String cycle : List.of("borrow", "statement", "request")) {
        for (int threads : List.of(1, 8, 64, VIRTUAL)) {
          if (threads != VIRTUAL
              || (!cycle.equals("statement") && Runtime.version().feature() >= 21)) {
            rows.add(new Row(stub, cycle, threads, false));
          }
        }
      }
    }
    rows.add(new Row(false, "transaction", 8, false));
    rows.add(new Row(false, "request", 1, true));
    rows.add(new Row(false, "request", 64, true));
    return rows;
  }

  String name() {
    return "%s/%s/%s%s"
        .formatted(
            stub ? "stub" : "pg",
            cycle,
            threads == VIRTUAL ? "virtual" : threads,
            latency ? "/latency" : "");
  }

  String method() {
    return cycle + (threads == VIRTUAL ? "Virtual" : "");
  }

  /** In the statement cycle each thread keeps a connection. */
  int poolSize() {
    return cycle.equals("statement") ? threads : POOL_SIZE;
  }

  int repeats() {
    return reachesServer() ? 5 : 1000;
  }

  int cyclesPerCall() {
    return threads == VIRTUAL ? Cycles.VIRTUAL_THREADS * repeats() : 1;
  }

  boolean reachesServer() {
    return !stub && !cycle.equals("borrow");
  }

  List<Contender> contenders() {
    boolean resets = reachesServer() && !cycle.equals("statement");
    return Stream.of(Contender.values())
        .filter(each -> resets || each != Contender.NO_RESET)
        .toList();
  }
}
