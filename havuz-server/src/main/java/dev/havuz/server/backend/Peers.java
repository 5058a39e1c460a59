package dev.havuz.server.backend;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.CancelKey;
import dev.havuz.server.config.Peer;
import dev.havuz.server.config.Settings;
import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Sends cancel requests on to the processes of {@code [peers]}. Thread-safe. */
public final class Peers {
  /** Anybody can send a cancel request, so they must not pile up. */
  private static final int MAX_WAITING = 1024;

  /** The cancel requests that are on their way to a peer, and those that wait for their turn. */
  public record Load(int active, int waiting) {}

  private static final class Traffic {
    final Deque<Runnable> waiting = new ArrayDeque<>();
    int active;
  }

  private final Pools pools;
  private final Map<Integer, Traffic> traffic = new HashMap<>();

  Peers(Pools pools) {
    this.pools = pools;
  }

  /** Completes once the peer has dealt with the request, or with why it has not. */
  public CompletableFuture<?> forward(Peer peer, CancelKey key, EventLoop loop) {
    Route route = pools.routeTo(peer.host());
    Canceller canceller = new Canceller(pools, route, key, loop);
    int limit =
        Objects.requireNonNullElse(peer.poolSize(), route.config().get(Settings.DEFAULT_POOL_SIZE));
    Runnable send =
        () -> loop.execute(() -> canceller.send(null).whenComplete((done, failure) -> ended(peer)));
    synchronized (this) {
      Traffic current = traffic.computeIfAbsent(peer.id(), id -> new Traffic());
      if (limit == 0 || current.active < limit) {
        current.active++;
        send.run();
      } else if (current.waiting.size() < MAX_WAITING) {
        current.waiting.add(send);
      } else {
        return CompletableFuture.failedFuture(
            ConnectFailure.outage("too many cancel requests are waiting"));
      }
    }
    return canceller.done();
  }

  public synchronized Load load(Peer peer) {
    Traffic current = traffic.getOrDefault(peer.id(), new Traffic());
    return new Load(current.active, current.waiting.size());
  }

  private synchronized void ended(Peer peer) {
    Traffic current = requireNonNull(traffic.get(peer.id()));
    if (current.waiting.isEmpty()) {
      current.active--;
    } else {
      current.waiting.remove().run();
    }
  }
}
