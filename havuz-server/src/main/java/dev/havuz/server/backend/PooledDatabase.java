package dev.havuz.server.backend;

import dev.havuz.pool.Cap;
import dev.havuz.server.catalog.Catalog;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Settings;
import dev.havuz.server.observe.Stats;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the pools of one database share. It lives for as long as the database is in use. */
public final class PooledDatabase {
  private final String name;
  private final Cap<Backend> cap;
  private final Stats stats = new Stats();
  private final Catalog catalog = new Catalog();
  private volatile Database entry;
  private volatile @Nullable Topology topology;
  private volatile boolean paused;
  private volatile boolean disabled;
  private HostList hostList = new HostList(List.of());

  PooledDatabase(Database entry, Cap<Backend> cap) {
    this.name = entry.name();
    this.entry = entry;
    this.cap = cap;
  }

  public String name() {
    return name;
  }

  public Database entry() {
    return entry;
  }

  public Stats stats() {
    return stats;
  }

  public Catalog catalog() {
    return catalog;
  }

  /** Null unless its entry has {@code routing}. */
  public @Nullable Topology topology() {
    return topology;
  }

  /** See {@link Topology#wrote}. */
  public void wrote() {
    Topology current = topology;
    if (current != null) {
      current.wrote();
    }
  }

  public int connections() {
    return cap.connections();
  }

  /** Whether this database was paused by name. */
  public boolean isPaused() {
    return paused;
  }

  /** What its pools have found out about these hosts. */
  synchronized HostList hostList(List<Host> hosts) {
    if (!hostList.consistsOf(hosts)) {
      hostList = new HostList(hosts);
    }
    return hostList;
  }

  /** Whether it refuses new clients. */
  public boolean isDisabled() {
    return disabled;
  }

  public void setDisabled(boolean disabled) {
    this.disabled = disabled;
  }

  Cap<Backend> cap() {
    return cap;
  }

  void setPaused(boolean paused) {
    this.paused = paused;
  }

  /** Ends the checks of its hosts. */
  void close() {
    Topology last = topology;
    topology = null;
    if (last != null) {
      last.close();
    }
  }

  void configure(Config config, Database entry, Function<PooledDatabase, Topology> topologies) {
    this.entry = entry;
    cap.limit(config.get(Settings.MAX_DB_CONNECTIONS, entry, null));
    if (entry.target().routing() == null) {
      close();
    } else {
      Topology kept = topology;
      Topology next = kept == null ? topologies.apply(this) : kept;
      topology = next;
      next.configure();
    }
  }
}
