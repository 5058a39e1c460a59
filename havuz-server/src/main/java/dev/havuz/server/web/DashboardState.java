package dev.havuz.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.havuz.server.admin.AdminConsole;
import dev.havuz.server.admin.Version;
import dev.havuz.server.config.Database;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Distribution;
import dev.havuz.server.observe.Json;
import dev.havuz.server.observe.Stats;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What the dashboard asks for every second: the console's views, and counters to take rates of. */
final class DashboardState {
  private static final int MAX_ROWS = 50;

  private DashboardState() {}

  static Page of(Sources sources) {
    AdminConsole console = sources.console();
    Map<String, Object> state = new LinkedHashMap<>();
    Stats sum = sources.statistics().sum();
    state.put("version", Version.FULL);
    state.put("millis", TimeUnit.NANOSECONDS.toMillis(System.nanoTime()));
    state.put("queryCount", sum.total(Counter.QUERIES));
    state.put("transactionCount", sum.total(Counter.TRANSACTIONS));
    state.put("waitBoundsNanos", Distribution.WAIT_TIME.bounds().toArray());
    state.put("waitCounts", sum.counts(Distribution.WAIT_TIME));
    state.put(
        "pools",
        console.records("pools").stream()
            .filter(pool -> !Database.CONSOLE.equals(pool.get("database")))
            .map(
                pool ->
                    only(
                        pool,
                        "database",
                        "user",
                        "cl_active",
                        "cl_waiting",
                        "sv_active",
                        "sv_idle"))
            .toList());
    List<Map<String, @Nullable Object>> holders = console.records("holders");
    state.put("holders", first(holders));
    state.put(
        "pins",
        first(holders.stream().filter(holder -> holder.get("pin_reason") != null).toList()));
    for (String view : List.of("leaks", "queries", "advice", "hosts")) {
      state.put(view, first(console.records(view)));
    }

    state.put("servers", first(servers(console)));
    return Page.ok("application/json", Json.of(state).getBytes(UTF_8));
  }

  /**
   * SHOW HOSTS has only the hosts that Havuz routes among. This has all that it is connected to.
   */
  private static List<?> servers(AdminConsole console) {
    Map<String, List<Boolean>> active = new TreeMap<>();
    for (Map<String, @Nullable Object> server : console.records("servers")) {
      active
          .computeIfAbsent(
              server.get("addr") + ":" + server.get("port"), address -> new ArrayList<>())
          .add("active".equals(server.get("state")));
    }
    return active.entrySet().stream()
        .map(
            host ->
                Map.of(
                    "address",
                    host.getKey(),
                    "backends",
                    host.getValue().size(),
                    "active",
                    Collections.frequency(host.getValue(), true)))
        .toList();
  }

  private static Map<String, Object> first(List<?> rows) {
    return Map.of("total", rows.size(), "rows", rows.subList(0, Math.min(MAX_ROWS, rows.size())));
  }

  private static Map<String, @Nullable Object> only(
      Map<String, @Nullable Object> row, String... columns) {
    row.keySet().retainAll(List.of(columns));
    return row;
  }
}
