package dev.havuz.server.admin;

import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Client;
import dev.havuz.server.client.Clients;
import dev.havuz.server.config.Config;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.MemoryUsage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The views of the process as a whole. */
final class ProcessViews {
  private static final int KIB = 1024;

  private ProcessViews() {}

  static Table<?> config(Config config) {
    return new Table<>(config.rows())
        .text("key", Config.Row::key)
        .text("value", Config.Row::value)
        .text("default", Config.Row::defaultValue)
        .text("changeable", row -> yesOrNo(row.changeable()));
  }

  static Table<?> state(Pools pools) {
    boolean paused = pools.isPaused();
    Map<String, String> rows = new LinkedHashMap<>();
    rows.put("active", yesOrNo(!paused));
    rows.put("paused", yesOrNo(paused));
    rows.put("suspended", yesOrNo(false));
    return Table.of(rows, "key", "value", ColumnType.TEXT);
  }

  /** Nothing is kept on a free list, and lookups are not counted. */
  static Table<?> lists(Pools pools, Clients clients, Config config) {
    List<Client> connected = clients.all();
    Map<String, Number> rows = new LinkedHashMap<>();
    rows.put("databases", pools.databases().size() + 1);
    rows.put("users", PoolViews.userNames(pools, clients, config).size());
    rows.put("peers", config.peers().size());
    rows.put("pools", pools.pools().size() + 1);
    rows.put("peer_pools", config.peers().size());
    rows.put("free_clients", 0);
    rows.put("used_clients", connected.size());
    rows.put("login_clients", connected.stream().filter(SocketViews::isLoggingIn).count());
    rows.put("free_servers", 0);
    rows.put(
        "used_servers",
        pools.pools().stream().mapToInt(pool -> pool.slots().status().connections()).sum());
    rows.put("dns_names", pools.resolver().hosts().size());
    rows.put("dns_zones", pools.resolver().zones().size());
    rows.put("dns_queries", 0);
    rows.put("dns_pending", 0);
    return Table.of(rows, "list", "items", ColumnType.INT4);
  }

  /** In place of PgBouncer's slabs, the JVM's kinds of memory, as items of one KiB. */
  static Table<?> memory() {
    record Area(String name, long used, long reserved) {}
    MemoryMXBean jvm = ManagementFactory.getMemoryMXBean();
    MemoryUsage heap = jvm.getHeapMemoryUsage();
    MemoryUsage code = jvm.getNonHeapMemoryUsage();
    List<Area> areas = new ArrayList<>();
    areas.add(new Area("heap", heap.getUsed(), heap.getCommitted()));
    areas.add(new Area("classes_and_code", code.getUsed(), code.getCommitted()));
    if (ByteBufAllocator.DEFAULT instanceof ByteBufAllocatorMetricProvider buffers) {
      long bytes = buffers.metric().usedDirectMemory();
      areas.add(new Area("buffers", bytes, bytes));
    }
    return new Table<>(areas)
        .text("name", Area::name)
        .integer("size", area -> KIB)
        .integer("used", area -> area.used() / KIB)
        .integer("free", area -> (area.reserved() - area.used()) / KIB)
        .integer("memtotal", area -> Math.min(area.reserved(), Integer.MAX_VALUE));
  }

  static String yesOrNo(boolean yes) {
    return yes ? "yes" : "no";
  }
}
