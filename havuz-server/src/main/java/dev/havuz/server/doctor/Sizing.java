package dev.havuz.server.doctor;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/**
 * Works out pool sizes from what the server can run at once, and not from what clients would like.
 *
 * @param instancePool the connections that one instance of the application opens
 * @param tenants those with a pool of their own
 * @param poolers processes of Havuz, which know nothing of each other's connections
 */
public record Sizing(
    int cores,
    int disks,
    int maxConnections,
    int instances,
    int instancePool,
    int tenants,
    int poolers) {
  /** PostgreSQL's default for {@code superuser_reserved_connections}. */
  private static final int RESERVED = 3;

  private static final int MAX_INPUT = 1_000_000;

  public Sizing {
    require("--cores", cores, 1);
    require("--disks", disks, 0);
    require("--max-connections", maxConnections, 1);
    require("--instances", instances, 1);
    require("--instance-pool", instancePool, 1);
    require("--tenants", tenants, 1);
    require("--poolers", poolers, 1);
    if (budget(maxConnections, RESERVED) < poolers) {
      throw new IllegalArgumentException(
          "max_connections "
              + maxConnections
              + " leaves no connection for each of "
              + poolers
              + " poolers");
    }
    if (2L * instances * instancePool > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("no process can take that many clients");
    }
  }

  /** What poolers may take of a server. A tenth stays for migrations, backups and people. */
  static long budget(long maxConnections, long reserved) {
    return maxConnections - reserved - divideUp(maxConnections, 10);
  }

  /** A {@code [pgbouncer]} section, whose comments give the arithmetic. */
  public String config() {
    long busy = 2L * cores + disks;
    long budget = budget(maxConnections, RESERVED);
    long share = budget / poolers;
    long working = Math.min(share, divideUp(busy, poolers));
    StringBuilder out = new StringBuilder("[pgbouncer]\npool_mode = transaction\n\n");
    line(
        out,
        "; The server does best with cores x 2 + disks queries at once: %d x 2 + %d = %d.",
        cores,
        disks,
        busy);
    line(
        out,
        "; It has room for max_connections - reserved - a tenth for others: %d - %d - %d = %d.",
        maxConnections,
        RESERVED,
        divideUp(maxConnections, 10),
        budget);
    if (poolers > 1) {
      line(
          out,
          "; Each of %d poolers gets %d of those queries, and room for %d.",
          poolers,
          divideUp(busy, poolers),
          share);
      line(
          out,
          "; With a fleet name they share one limit: multiply max_server_connections by %d.",
          poolers);
    }
    if (tenants == 1) {
      line(out, "; One pool takes the lesser: %d.", working);
      line(out, "default_pool_size = %d", working);
      line(out, "max_server_connections = %d", share);
    } else {
      long pool = Math.min(working, Math.max(2, divideUp(2 * working, tenants)));
      long total = Math.min(share, Math.max(working, tenants));
      line(
          out,
          "; The lesser is %d. A tenant may take twice its share, %d x 2 / %d, from 2 up to all: %d.",
          working,
          working,
          tenants,
          pool);
      line(out, "default_pool_size = %d", pool);
      line(
          out,
          "; Together they get %d, or one each if that is more, as far as there is room: %d.",
          working,
          total);
      line(out, "max_server_connections = %d", total);
      line(
          out,
          "; An idle tenant should hold nothing.\nmin_pool_size = 0\nserver_idle_timeout = 60");
    }
    long clients = 2L * instances * instancePool;
    line(
        out,
        "\n; Instances x their connections, twice over for a rolling deploy: %d x %d x 2 = %d.",
        instances,
        instancePool,
        clients);
    line(out, "max_client_conn = %d", clients);
    line(
        out,
        "\n; Measure from here. If clients wait while the server is busy, a larger pool is slower.");
    return out.toString();
  }

  @FormatMethod
  private static void line(StringBuilder out, String format, Object... values) {
    out.append(String.format(Locale.ROOT, format, values)).append('\n');
  }

  private static long divideUp(long dividend, long divisor) {
    return (dividend + divisor - 1) / divisor;
  }

  private static void require(String option, int value, int least) {
    if (value < least || value > MAX_INPUT) {
      throw new IllegalArgumentException(option + " takes " + least + " to " + MAX_INPUT);
    }
  }
}
