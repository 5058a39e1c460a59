package dev.havuz.bench.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * One line of the comparison.
 *
 * @param cycle a method of {@link Cycles}
 * @param threads or {@link #VIRTUAL}
 * @param latency whether to time single cycles, rather than count them
 */
record Row(Server server, String cycle, int threads, boolean latency) {
  static final int VIRTUAL = 0;
  private static final int POOL_SIZE = 10;

  enum Server {
    STUB,
    PG,
    MARIADB
  }

  static List<Row> all() {
    List<Row> rows = new ArrayList<>();
    for (Server server : List.of(Server.STUB, Server.PG)) {
      for (String cycle : List.of("borrow", "statement", "request")) {
        for (int threads : List.of(1, 8, 64, VIRTUAL)) {
          if (threads != VIRTUAL || Runtime.version().feature() >= 21) {
            rows.add(new Row(server, cycle, threads, false));
          }
        }
      }
    }
    rows.add(new Row(Server.PG, "transaction", 8, false));
    rows.add(new Row(Server.MARIADB, "request", 1, false));
    rows.add(new Row(Server.STUB, "borrow", 64, true));
    rows.add(new Row(Server.PG, "request", 1, true));
    rows.add(new Row(Server.PG, "request", 64, true));
    return rows;
  }

  String name() {
    return "%s/%s/%s%s"
        .formatted(
            server.name().toLowerCase(Locale.ROOT),
            cycle,
            threads == VIRTUAL ? "virtual" : threads,
            latency ? "/latency" : "");
  }

  String method() {
    return cycle + (threads == VIRTUAL ? "Virtual" : "");
  }

  /** In the statement cycle each thread keeps a connection. */
  int poolSize() {
    return !cycle.equals("statement") ? POOL_SIZE : threads == VIRTUAL ? virtualThreads() : threads;
  }

  int virtualThreads() {
    return cycle.equals("statement") ? 64 : 256;
  }

  int repeats() {
    return !reachesServer() ? 1000 : cycle.equals("statement") ? 100 : 5;
  }

  int cyclesPerCall() {
    return threads == VIRTUAL ? virtualThreads() * repeats() : 1;
  }

  private boolean reachesServer() {
    return server != Server.STUB && !cycle.equals("borrow");
  }

  /** Whether the pool would differ here from those before it. */
  boolean takes(Contender contender) {
    boolean resets = reachesServer() && !cycle.equals("statement");
    return switch (contender) {
      case NO_RESET -> resets;
      case NO_DEFER -> resets && server == Server.PG;
      default -> true;
    };
  }
}
