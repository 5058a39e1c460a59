package dev.havuz.server.backend;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.server.config.Host;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Endpoint;
import dev.havuz.server.net.Inbox;
import dev.havuz.server.net.SocketFaults;
import dev.havuz.server.net.Workers;
import dev.havuz.server.tls.Certificates;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a connection to a server, up to where a startup packet or a cancel request can be sent:
 * looks up the host, tries its addresses in turn, and negotiates TLS. A subclass carries on from
 * there, under the same deadline. All of it runs on one loop.
 */
abstract class Dialer implements Connection.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Dialer.class);

  /** How long one address of a host gets, while there are others to try. */
  private static final int ADDRESS_TIMEOUT_MILLIS = 2000;

  protected final Pools pools;
  protected final Route route;
  private final EventLoop loop;
  private final long startedAt = System.nanoTime();
  private @Nullable Connection connection;
  private @Nullable ScheduledFuture<?> deadline;
  private boolean heard;
  private boolean established;
  private boolean over;

  Dialer(Pools pools, Route route, EventLoop loop) {
    this.pools = pools;
    this.route = route;
    this.loop = loop;
  }

  final Host host() {
    return route.host();
  }

  /** When the attempt was made, by {@link System#nanoTime}. Its time-out counts from then. */
  final long startedAt() {
    return startedAt;
  }

  /** The connection can take the first packet. */
  abstract void established(Connection connection);

  /** Input after {@link #established}. */
  abstract void received(Connection connection);

  /** The attempt has failed, and its connection is closed. Called at most once. */
  abstract void failed(ConnectFailure failure);

  /** Connects to {@code address}, or without one to wherever the host leads. */
  final void dial(@Nullable SocketAddress address, Duration timeout, String timeoutReason) {
    if (!timeout.isZero()) {
      deadline =
          loop.schedule(
              () -> fail(ConnectFailure.outage(timeoutReason, timeoutReason)),
              startedAt + timeout.toNanos() - System.nanoTime(),
              TimeUnit.NANOSECONDS);
    }
    if (host().isUnixSocket()) {
      connect(List.of(pools.transport().unixAddress(host().socketPath())));
    } else if (address != null) {
      connect(List.of(address));
    } else {
      pools.resolver().resolve(host().name()).whenCompleteAsync(this::resolved, loop);
    }
  }

  /** Runs blocking work, and carries on with its result unless the attempt is over by then. */
  final <T> void offLoop(Workers workers, Callable<T> work, Consumer<T> then) {
    workers
        .submit(loop, work)
        .thenAccept(
            result -> {
              if (!over) {
                then.accept(result);
              }
            })
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                fail(ConnectFailure.outage(describe(failure)));
              }
            });
  }

  /** Ends the attempt, and says whether it was still going. */
  final boolean finish() {
    if (deadline != null) {
      deadline.cancel(false);
    }
    boolean wasGoing = !over;
    over = true;
    return wasGoing;
  }

  final boolean isOver() {
    return over;
  }

  /** Whether the server has yet to send its first byte. */
  final boolean isSilent() {
    return !heard;
  }

  final boolean isEstablished() {
    return established;
  }

  final void fail(ConnectFailure failure) {
    if (abandon()) {
      failed(failure);
    }
  }

  /** Like {@link #finish}, and closes the connection if the attempt was still going. */
  final boolean abandon() {
    boolean wasGoing = finish();
    if (wasGoing && connection != null) {
      connection.abort();
    }
    return wasGoing;
  }

  @Override
  public final void onInput() {
    heard = true;
    if (established) {
      received(requireNonNull(connection));
    } else {
      onSslAnswer(requireNonNull(connection));
    }
  }

  @Override
  public void onClosed() {
    fail(ConnectFailure.outage("it closed the connection", "server conn crashed?"));
  }

  @Override
  public final void onFailure(Throwable cause) {
    fail(ConnectFailure.rejected(describe(cause)));
  }

  private void resolved(@Nullable List<InetAddress> addresses, @Nullable Throwable failure) {
    if (addresses == null) {
      String cause = "cannot look up " + host().name() + ": " + describe(requireNonNull(failure));
      fail(ConnectFailure.outage(cause, "server DNS lookup failed"));
    } else if (!over) {
      connect(
          addresses.stream()
              .<SocketAddress>map(address -> new InetSocketAddress(address, host().port()))
              .toList());
    }
  }

  private void connect(List<SocketAddress> addresses) {
    LOG.debug("connecting to {} at {}", host(), Endpoint.of(addresses.get(0)).host());
    int timeoutMillis = addresses.size() > 1 ? ADDRESS_TIMEOUT_MILLIS : 0;
    pools
        .transport()
        .connect(
            loop, addresses.get(0), route.config(), timeoutMillis, created -> connection = created)
        .addListener(
            attempt -> {
              if (over) {
                return;
              }
              if (attempt.isSuccess()) {
                requireNonNull(connection).listen(this);
                connection.run(this::negotiate);
              } else if (addresses.size() > 1) {
                connect(addresses.subList(1, addresses.size()));
              } else {
                fail(ConnectFailure.outage(describe(attempt.cause())));
              }
            });
  }

  private void negotiate() {
    Connection connected = requireNonNull(connection);

    if (connected.isTcp() && route.tls().isDirect()) {
      startTls(connected);
    } else if (connected.isTcp() && route.tls().mode().enabled()) {
      new StartupPacket.SslRequest().writeTo(connected.out().buffer());
      connected.out().flush();
    } else {
      establish(connected);
    }
  }

  private void onSslAnswer(Connection connected) {
    Inbox in = connected.in();
    byte answer = in.buffer().getByte(in.index());
    in.consume(1);
    if (answer == BackendMessage.ERROR_RESPONSE) {
      // The text is not passed on, since nothing vouches for who wrote it.
      fail(ConnectFailure.outage("it answered the SSL request with an error"));
    } else if (in.size() > 0 || (answer != 'S' && answer != 'N')) {
      fail(ConnectFailure.rejected("invalid answer to the SSL request"));
    } else if (answer == 'S' && route.tls().isLoaded()) {
      // Not by way of the hashers, whose queue anybody can fill with wrong passwords.
      startTls(connected);
    } else if (answer == 'S') {
      connected.read(false);
      offLoop(
          pools.hashers(),
          () -> {
            route.tls().load();
            return connected;
          },
          this::startTls);
    } else if (route.tls().mode().required()) {
      fail(ConnectFailure.rejected("server refused SSL"));
    } else {
      establish(connected);
    }
  }

  private void startTls(Connection connected) {
    SslHandler handler =
        route.tls().newHandler(connected.channel().alloc(), host().name(), host().port());
    connected.startTls(
        handler,
        failure -> {
          if (failure == null && route.tls().accepts(handler)) {
            establish(connected);
          } else if (failure == null) {
            fail(ConnectFailure.rejected("direct TLS was established without ALPN"));
          } else if (failure instanceof SSLException) {
            fail(ConnectFailure.rejected("TLS handshake error: " + Certificates.explain(failure)));
          } else {
            fail(ConnectFailure.outage("it closed the connection during the TLS handshake"));
          }
        });
    connected.read(true);
  }

  private void establish(Connection connected) {
    established = true;
    established(connected);
    connected.out().flush();
  }

  private static String describe(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return SocketFaults.describe(root);
  }
}
