package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.ThrowawayPostgres;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A primary with streaming replicas, an ordinary user {@code app}, and a user for the checks. */
public final class ReplicaSet implements AutoCloseable {
  public static final String MONITOR = "monitor";
  private static final String DATABASE = ThrowawayPostgres.DATABASE;

  private final List<ThrowawayPostgres> servers = new ArrayList<>();

  /** {@code schema} is made by the ordinary user. */
  public ReplicaSet(int replicas, String schema) {
    ThrowawayPostgres primary =
        ThrowawayPostgres.builder()
            .setting("autovacuum", "off")
            .setting("shared_buffers", "16MB")
            .setting("wal_keep_size", "256MB")
            .setting("wal_retrieve_retry_interval", "50ms")
            .setting("max_standby_streaming_delay", 0)
            .hba("host all " + MONITOR + " all scram-sha-256")
            .start();
    servers.add(primary);
    primary.execute(
        """
        SET password_encryption = 'scram-sha-256';
        CREATE USER monitor PASSWORD 'secret' IN ROLE pg_read_all_stats;
        CREATE USER app; GRANT ALL ON SCHEMA public TO app; SET ROLE app;
        """
            + schema);
    for (int i = 0; i < replicas; i++) {
      servers.add(primary.startReplica());
    }
  }

  /** Number 0 started as the primary. */
  public ThrowawayPostgres server(int number) {
    return servers.get(number);
  }

  /** Its port, as {@code inet_server_port()} gives it. */
  public String port(int number) {
    return String.valueOf(server(number).port());
  }

  /** A pooler whose database {@code app} lists every server, the first primary last. */
  public TestHavuz havuz(String options) {
    return havuz(
        options,
        IntStream.range(0, servers.size())
            .map(i -> server(servers.size() - 1 - i).port())
            .toArray());
  }

  public TestHavuz havuz(String options, int... ports) {
    String hosts = String.join(",", Collections.nCopies(ports.length, ThrowawayPostgres.HOST));
    String portList =
        Arrays.stream(ports).mapToObj(String::valueOf).collect(Collectors.joining(","));
    return new TestHavuz()
        .setting("monitor_user", MONITOR)
        .setting("host_check_interval", 0.05)
        // A busy machine must not pass for a dead host, or a late replica.
        .setting("host_check_timeout", 60)
        .setting("max_replica_lag", 600)
        .password(MONITOR, "secret")
        .databaseLine(
            SharedPostgres.DATABASE,
            "host=" + hosts + " port=" + portList + " dbname=" + DATABASE + " " + options);
  }

  /** A cell of SHOW HOSTS. */
  public static @Nullable String shown(TestHavuz havuz, int port, String column) {
    return havuz.admin("SHOW HOSTS").orThrow().records().stream()
        .filter(host -> String.valueOf(port).equals(host.get("port")))
        .findFirst()
        .orElseThrow()
        .get(column);
  }

  @Override
  public void close() {
    servers.forEach(ThrowawayPostgres::close);
  }
}
