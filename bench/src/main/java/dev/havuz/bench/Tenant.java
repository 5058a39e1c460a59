package dev.havuz.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * One database of the many-tenants benchmark, and its load.
 *
 * @param perSecond requests at random times; 0 if each client sends its next one at once
 */
record Tenant(int number, int clients, double perSecond) {
  static final int COUNT = 200;
  static final int BUSY_MILLIS = 50;
  static final List<Integer> BUSY_CLIENTS = List.of(80, 40, 20, 20);
  static final double TOP_RATE = 10;
  static final double LEAST_RATE = 0.25;

  /** A few that would each take the whole cap, and a long tail that follows Zipf's law. */
  static List<Tenant> all() {
    int busy = BUSY_CLIENTS.size();
    return IntStream.rangeClosed(1, COUNT)
        .mapToObj(
            number ->
                number <= busy
                    ? new Tenant(number, BUSY_CLIENTS.get(number - 1), 0)
                    : new Tenant(number, 1, Math.max(LEAST_RATE, TOP_RATE / (number - busy))))
        .toList();
  }

  String database() {
    return String.format(Locale.ROOT, "t%03d", number);
  }

  boolean isBusy() {
    return perSecond == 0;
  }

  String sql() {
    return "SELECT pg_backend_pid() FROM item%s WHERE id = 1"
        .formatted(isBusy() ? ", pg_sleep(" + BUSY_MILLIS / 1000.0 + ")" : "");
  }
}
