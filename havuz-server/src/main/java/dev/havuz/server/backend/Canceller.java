package dev.havuz.server.backend;

import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.server.net.Connection;
import java.util.concurrent.CompletableFuture;

/** Sends one cancel request. The server closes the connection once it has signalled its process. */
final class Canceller extends Dialer {
  private final CancelKey key;
  private final CompletableFuture<Boolean> done = new CompletableFuture<>();

  private Canceller(BackendPool pool, Connection target, CancelKey key) {
    super(pool, settingsLeadingTo(target, pool), target.loop());
    this.key = key;
  }

  /** Cancels on the server that {@code target} is connected to, and completes on its loop. */
  static CompletableFuture<Boolean> send(BackendPool pool, Connection target, CancelKey key) {
    Canceller canceller = new Canceller(pool, target, key);
    canceller.dial(target.channel().remoteAddress(), pool.settings().cancelTimeout());
    return canceller.done;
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
