package dev.havuz.testkit.demo;

import static java.util.stream.Collectors.joining;

import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Prints what the clients see beside what the admin console says. */
final class Dashboard implements AutoCloseable {
  private static final List<String> CLIENT_COLUMNS = List.of("clients", "queries", "backends");
  private static final List<String> POOL_COLUMNS =
      List.of("cl_active", "cl_waiting", "sv_active", "sv_idle");
  private static final int WIDTH = 11;

  private final Crowd crowd;
  private final WireClient console;
  private final String database;

  /** A terminal gets one line that changes, so that the psql command stays in sight. */
  private final boolean terminal = Boolean.getBoolean("havuz.terminal");

  private boolean headed;

  Dashboard(Crowd crowd, WireClient console, String database) {
    this.crowd = crowd;
    this.console = console;
    this.database = database;
  }

  void refresh() {
    if (!headed) {
      printHeading();
      headed = true;
    }
    Crowd.Tally tally = crowd.takeTally();
    Map<String, @Nullable String> pool = pool();
    System.out.print(
        cells(List.of(tally.clients(), tally.queries(), tally.backends()))
            + cells(
                POOL_COLUMNS.stream()
                    .map(column -> Objects.toString(pool.get(column), "-"))
                    .toList())
            + (terminal ? "\r" : "\n"));
    System.out.flush();
  }

  /** Moves off the changing line, or the shell's prompt would overwrite it. */
  @Override
  public void close() {
    if (terminal) {
      System.out.println();
    }
  }

  private static void printHeading() {
    System.out.println(
        rightAligned("last second, by pg_backend_pid()", CLIENT_COLUMNS.size() * WIDTH)
            + rightAligned("now, by SHOW POOLS", POOL_COLUMNS.size() * WIDTH));
    System.out.println(cells(CLIENT_COLUMNS) + cells(POOL_COLUMNS));
  }

  private Map<String, @Nullable String> pool() {
    for (Map<String, @Nullable String> pool : console.query("SHOW POOLS").orThrow().records()) {
      if (database.equals(pool.get("database"))) {
        return pool;
      }
    }
    // No client has logged in yet.
    return Map.of();
  }

  private static String cells(List<?> values) {
    return values.stream().map(value -> rightAligned(value, WIDTH)).collect(joining());
  }

  private static String rightAligned(Object value, int width) {
    return ("%" + width + "s").formatted(value);
  }
}
