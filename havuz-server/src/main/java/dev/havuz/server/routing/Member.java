package dev.havuz.server.routing;

import dev.havuz.server.backend.HostLink;
import dev.havuz.server.config.Host;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One host of a cluster. Only the monitor changes it, but for its load. */
final class Member {
  final Host host;
  final HostLink link;

  /** The clients that it is serving as a replica, or that wait for it. */
  final AtomicInteger load = new AtomicInteger();

  /** Null while it does not answer. */
  volatile @Nullable Report report;

  /** Why it does not answer. */
  volatile @Nullable String fault;

  volatile @Nullable Replica replica;

  /** When the question of the report was asked. */
  long reportedAt;

  boolean fullCheckDue;
  boolean lagging;

  Member(Host host, Function<Member, HostLink> link) {
    this.host = host;
    this.link = link.apply(this);
  }

  /** Whether it has either answered or failed to. */
  boolean isKnown() {
    return report != null || fault != null;
  }
}
