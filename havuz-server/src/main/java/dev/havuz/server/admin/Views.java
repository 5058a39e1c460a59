package dev.havuz.server.admin;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Clients;
import dev.havuz.server.monitor.PoolWatch;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What each SHOW shows. */
final class Views {
  /** What drivers ask of any server. */
  private static final Map<String, String> SERVER_SETTINGS =
      Map.of(
          "client_encoding",
          "UTF-8",
          "default_transaction_isolation",
          "read committed",
          "standard_conforming_strings",
          "on",
          "datestyle",
          "ISO",
          "timezone",
          "GMT");

  private final SortedMap<String, Supplier<Table<?>>> views = new TreeMap<>();

  Views(Control control, Statistics statistics, PoolWatch monitor, Pools pools, Clients clients) {
    views.put("version", () -> Table.of("version", Version.FULL));
    views.put("state", () -> ProcessViews.state(pools));
    views.put("config", () -> ProcessViews.config(control.config()));
    views.put("pools", () -> PoolViews.pools(pools, clients));
    views.put("databases", () -> PoolViews.databases(pools, clients, control));
    views.put("hosts", () -> HostViews.hosts(pools));
    views.put("stats", () -> StatsViews.stats(statistics));
    views.put("stats_totals", () -> StatsViews.statsTotals(statistics));
    views.put("stats_averages", () -> StatsViews.statsAverages(statistics));
    views.put("totals", () -> StatsViews.totals(statistics));
    views.put("clients", () -> SocketViews.clients(clients));
    views.put("servers", () -> SocketViews.servers(pools, clients));
    views.put("sockets", () -> SocketViews.sockets(pools, clients, false));
    views.put("active_sockets", () -> SocketViews.sockets(pools, clients, true));
    views.put("users", () -> PoolViews.users(pools, clients, control.config()));
    views.put("lists", () -> ProcessViews.lists(pools, clients, control.config()));
    views.put("holders", () -> MonitorViews.holders(monitor));
    views.put("leaks", () -> MonitorViews.leaks(monitor));
    views.put("queries", () -> MonitorViews.queries(clients.queries()));
    views.put("advice", () -> MonitorViews.advice(monitor));
    views.put("mem", ProcessViews::memory);
    views.put("peers", () -> NetworkViews.peers(control.config()));
    views.put("peer_pools", () -> NetworkViews.peerPools(control.config(), pools.peers()));
    views.put("dns_hosts", () -> NetworkViews.dnsHosts(pools.resolver()));
    views.put("dns_zones", () -> NetworkViews.dnsZones(pools.resolver()));
  }

  Table<?> table(Command show) {
    String name = show.keyword();
    String setting = SERVER_SETTINGS.get(name);
    if (setting != null) {
      return Table.of(name, setting);
    }
    if (!views.containsKey(name)) {
      throw show.invalid();
    }
    return table(name);
  }

  Table<?> table(String name) {
    return requireNonNull(views.get(name), name).get();
  }

  /** A line for each view. */
  String help() {
    return views.keySet().stream()
        .map(name -> "SHOW " + name.toUpperCase(Locale.ROOT) + "\n")
        .collect(Collectors.joining());
  }
}
