package dev.havuz.server.routing;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.config.Consistency;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the replicas of one client, so that it never sees older data than before. What a client
 * has seen on one host is only known to have been committed by then, so another host must be
 * complete as of then. A busy client would thus never move; it is made to wait for that now and
 * then. Used only on the client's loop.
 */
public final class Reader {
  /** Waiting takes at most one part in this many of a client's time. */
  private static final int WAIT_SHARE = 20;

  private static final long MAX_PAUSE_NANOS = 500_000_000;

  /** A replica is worth a wait if the present one has twice its load, and this much more. */
  private static final int IMBALANCE = 4;

  private final Cluster cluster;

  /** Makes clients differ in which of equally busy replicas they take. */
  private final int offset = ThreadLocalRandom.current().nextInt(1 << 16);

  /** Where the client was last, null for the primary, and when. */
  private @Nullable Replica last;

  private long lastAt;

  /** When it was last anywhere else. */
  private long elsewhereAt;

  private @Nullable Replica better;
  private long waitingSince;
  private long mayWaitAt;

  /** {@code hasRun} says that the client has already been on the primary. */
  public Reader(Cluster cluster, boolean hasRun) {
    this.cluster = cluster;

    this.lastAt = hasRun ? Clock.now() : 0;
  }

  /** The least busy replica that may take a request now, or null for the primary. */
  public @Nullable Replica choose(Consistency level, long readAfter) {
    long now = Clock.now();
    long writtenAt = level == Consistency.DATABASE ? cluster.writtenAt() : 0;
    List<Member> members = cluster.members();
    Replica best = null;
    Replica allowed = null;
    for (int i = 0; i < members.size(); i++) {
      Replica replica = members.get((i + offset) % members.size()).replica;
      if (replica == null
          || !replica.isServing(now, cluster.maxLagNanos())
          || !replica.isCompleteAsOf(writtenAt)) {
        continue;
      }
      best = lessBusy(best, replica);
      long seenAt = level == Consistency.EVENTUAL ? 0 : replica == last ? elsewhereAt : lastAt;
      if (replica.isCompleteAsOf(seenAt) && replica.hasReplayed(readAfter)) {
        allowed = lessBusy(allowed, replica);
      }
    }
    boolean worthWaiting =
        best != null
            && now >= mayWaitAt
            && (allowed == null || load(allowed) > 2 * load(best) + IMBALANCE);
    better = worthWaiting && best != allowed ? best : null;
    return allowed;
  }

  /** Whether a short wait could better the last choice. */
  public boolean shouldWait() {
    return better != null;
  }

  /** Starts that wait. {@code then} runs on another thread, and must lead to {@link #waited}. */
  public void waitFor(Runnable then) {
    Replica wanted = requireNonNull(better);
    long since = Clock.now();
    waitingSince = since;
    cluster.waitFor(wanted, since, then);
  }

  public void waited() {
    long now = Clock.now();
    mayWaitAt = now + Math.min(MAX_PAUSE_NANOS, WAIT_SHARE * (now - waitingSince));
  }

  /** A request is on its way to a replica, or with null to the primary. */
  public void enter(@Nullable Replica replica) {
    cluster.countRequest(replica == null ? cluster.primary() : replica.host());
    if (replica != null) {
      replica.member.load.incrementAndGet();
    }
  }

  /** Undoes the load of {@link #enter}. */
  public void leave(Replica replica) {
    replica.member.load.decrementAndGet();
  }

  /** The client has had all its answers from a replica, or with null from the primary. */
  public void saw(@Nullable Replica replica) {
    if (replica != last) {
      elsewhereAt = lastAt;
      last = replica;
    }
    lastAt = Clock.now();
  }

  private static Replica lessBusy(@Nullable Replica one, Replica other) {
    return one == null || load(other) < load(one) ? other : one;
  }

  private static int load(Replica replica) {
    return replica.member.load.get();
  }
}
