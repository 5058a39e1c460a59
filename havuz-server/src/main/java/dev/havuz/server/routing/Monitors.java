package dev.havuz.server.routing;

import dev.havuz.server.backend.HostLink;
import dev.havuz.server.backend.PooledDatabase;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.backend.Topology;
import dev.havuz.server.config.Host;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The monitors of a process. Databases with the same hosts share one, so that a thousand tenants
 * take no more connections than one does. But for {@link #cluster}, it is used on one loop.
 */
public final class Monitors {
  private record Key(Set<Host> hosts, String user) {}

  private final Map<Key, Monitor> running = new HashMap<>();

  public Topology cluster(Pools pools, PooledDatabase database) {
    return new Cluster(this, pools, database);
  }

  /** Finds the monitor for a cluster's present entry. A new one learns what the last one knew. */
  Monitor attach(Cluster cluster, @Nullable Monitor last, Pools pools, HostLink.Login login) {
    List<Host> hosts = login.settings().database().target().hosts();
    Monitor monitor =
        running.computeIfAbsent(
            new Key(Set.copyOf(hosts), login.user()),
            key -> new Monitor(pools, hosts, login, last));
    monitor.add(cluster, login);
    if (last != null && last != monitor) {
      detach(cluster, last);
    }
    return monitor;
  }

  void detach(Cluster cluster, Monitor monitor) {
    if (monitor.remove(cluster)) {
      running.values().remove(monitor);
    }
  }
}
