package dev.havuz.bench;

import static java.util.Objects.requireNonNull;

import dev.havuz.testkit.wire.WireClient;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The requests that a routed database has sent so far, by SHOW HOSTS. */
record Traffic(long toReplicas, long toAll) {
  static Traffic of(Target target) {
    long toReplicas = 0;
    long toAll = 0;
    try (WireClient console =
        WireClient.tcp(target.port()).user(Rig.LOGIN).database("pgbouncer").connect()) {
      for (Map<String, @Nullable String> host : console.query("SHOW HOSTS").orThrow().records()) {
        long requests =
            target.database().equals(host.get("database"))
                ? Long.parseLong(requireNonNull(host.get("requests")))
                : 0;
        toAll += requests;
        toReplicas += "replica".equals(host.get("role")) ? requests : 0;
      }
    }
    return new Traffic(toReplicas, toAll);
  }

  double percentOnReplicasSince(Traffic before) {
    return 100.0 * (toReplicas - before.toReplicas) / Math.max(1, toAll - before.toAll);
  }
}
