package dev.havuz.server.doctor;

import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Settings;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Adds up the connections that the pools can open to one server. */
final class Capacity {
  /** Stands for no limit. Any sum of them still fits a long. */
  private static final long UNLIMITED = Integer.MAX_VALUE;

  private static final String SLOTS =
      """
      SELECT current_setting('max_connections'),
        current_setting('superuser_reserved_connections')::int
          + coalesce(current_setting('reserved_connections', true)::int, 0)""";

  private final Config config;
  private final Host host;
  private final long maxConnections;
  private final long reserved;
  private final Map<String, Long> byUser = new HashMap<>();
  private long withinDatabaseLimits;
  private int pools;
  private boolean monitored;

  Capacity(Config config, Site site) throws Visit.Failure {
    Site.Row row = site.ask(SLOTS).get(0);
    this.config = config;
    host = site.host();
    maxConnections = row.number(0);
    reserved = row.number(1);
  }

  void add(Database database, List<Login> logins) {
    // With a dbname, * makes another pool for each name that a client thinks of.
    boolean anyName =
        database.fromFallback() && !database.name().equals(database.target().dbname());
    monitored |= database.target().routing() != null;
    long sum = 0;
    for (Login login : logins) {
      long most =
          anyName
              ? UNLIMITED
              : limit(config.get(Settings.DEFAULT_POOL_SIZE, database, login.name()))
                  + config.get(Settings.RESERVE_POOL_SIZE, database, login.name());
      byUser.merge(login.name(), most, Long::sum);
      sum += most;
      pools++;
    }
    withinDatabaseLimits +=
        anyName
            ? sum
            : Math.min(sum, limit(config.get(Settings.MAX_DB_CONNECTIONS, database, null)));
  }

  void check(int poolers, Report report) {
    long slots = maxConnections - reserved;
    long withinUserLimits =
        byUser.entrySet().stream()
            .mapToLong(
                user ->
                    Math.min(
                        user.getValue(),
                        limit(config.forUser(Settings.MAX_USER_CONNECTIONS, user.getKey()))))
            .sum();
    long wanted = Math.min(UNLIMITED, Math.min(withinDatabaseLimits, withinUserLimits));
    Optional<Integer> cap = config.get(Settings.MAX_SERVER_CONNECTIONS);
    long allowed = cap.map(Capacity::limit).orElse(slots);
    boolean fleet = config.get(Settings.FLEET).isPresent();
    // Host checks and a fleet's locks each take a connection that no limit counts.
    long own = (long) poolers * ((monitored ? 1 : 0) + (fleet ? 1 : 0));
    long total = own + Math.min(wanted * poolers, fleet ? allowed : allowed * poolers);
    long advised = (Sizing.budget(maxConnections, reserved) - own) / (fleet ? 1 : poolers);
    String sums =
        "Its pools ("
            + pools
            + ") can ask for "
            + show(wanted)
            + " connections. The server takes "
            + slots
            + ": max_connections "
            + maxConnections
            + " less "
            + reserved
            + " reserved. ";
    String fix =
        "Set max_server_connections = "
            + Math.max(1, advised)
            + ", which leaves some for other clients, or make the pools smaller; see havuz size.";
    // One process under auto has asked the server, and keeps to its answer.
    if (total > slots && (cap.isPresent() || poolers > 1)) {
      report.add(
          Kind.TOO_MANY_CONNECTIONS,
          Severity.SERIOUS,
          "server " + host,
          sums
              + "With max_server_connections = "
              + cap.map(String::valueOf).orElse("auto")
              + (poolers == 1 ? ", Havuz can open " : ", " + poolers + " poolers can open ")
              + show(total)
              + ".",
          fix);
    } else if (cap.isEmpty() && wanted + own > slots) {
      report.add(
          Kind.TOO_MANY_CONNECTIONS,
          Severity.WARNING,
          "server " + host,
          sums
              + "max_server_connections = auto stops Havuz there, but then no other client gets in.",
          fix);
    }
  }

  private static long limit(int setting) {
    return setting == 0 ? UNLIMITED : setting;
  }

  private static String show(long count) {
    return count >= UNLIMITED ? "any number of" : String.valueOf(count);
  }
}
