package dev.havuz.server.backend;

import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Connection;
import io.netty.channel.EventLoop;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends one cancel request. The server closes the connection once it has signalled its process. */
final class Canceller extends Dialer {
  private final CancelKey key;
  private final CompletableFuture<Boolean> done = new CompletableFuture<>();

  /** Its {@code cancel_wait_timeout} runs from now. */
  Canceller(Pools pools, Route route, CancelKey key, EventLoop loop) {
    super(pools, route, loop);
    this.key = key;
  }

  /** Cancels on the server that {@code target} is connected to, and completes on its loop. */
  static CompletableFuture<Boolean> send(BackendPool pool, Connection target, CancelKey key) {
    Opening.Origin origin = Opening.Origin.of(target);
    PoolSettings now = pool.settings();
    PoolSettings settings =
        now.target().equals(origin.settings().target()) ? now : origin.settings();
    Route route = new Route(origin.host(), now.config(), settings.tls());
    return new Canceller(pool.pools(), route, key, target.loop())
        .send(target.channel().remoteAddress());
  }

  /** Sends it to {@code address}, or without one to wherever the host leads. */
  CompletableFuture<Boolean> send(@Nullable SocketAddress address) {
    dial(address, route.config().get(Settings.CANCEL_WAIT_TIMEOUT), "cancel_wait_timeout");
    return done;
  }

  CompletableFuture<Boolean> done() {
    return done;
  }

  @Override
  void established(Connection connection) {
    new StartupPacket.Cancel(key).writeTo(connection.out().buffer());
  }

  @Override
  void received(Connection connection) {
    connection.in().consume(connection.in().size());
  }

  @Override
  public void onClosed() {
    if (!isEstablished()) {
      super.onClosed();
    } else if (finish()) {
      done.complete(true);
    }
  }

  @Override
  void failed(ConnectFailure failure) {
    done.completeExceptionally(failure);
  }
}
