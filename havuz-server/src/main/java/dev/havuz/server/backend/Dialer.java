package dev.havuz.server.backend;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.ServerTarget;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import dev.havuz.server.net.Workers;
import io.netty.channel.EventLoop;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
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
  private static final AttributeKey<PoolSettings> DIALED_WITH =
      AttributeKey.valueOf(Dialer.class, "settings");

  protected final BackendPool pool;
  protected final PoolSettings settings;
  protected final EventLoop loop;
  private @Nullable Connection connection;
  private @Nullable ScheduledFuture<?> deadline;
  private boolean established;
  private boolean over;

  Dialer(BackendPool pool, PoolSettings settings, EventLoop loop) {
    this.pool = pool;
    this.settings = settings;
    this.loop = loop;
  }

  /** The settings that lead to the server of a connection, even if a reload has moved its pool. */
  static PoolSettings settingsLeadingTo(Connection connection, BackendPool pool) {
    PoolSettings then = connection.channel().attr(DIALED_WITH).get();
    PoolSettings now = pool.settings();
    return now.target().equals(then.target()) ? now : then;
  }

  /** The connection can take the first packet. */
  abstract void established(Connection connection);

  /** Input after {@link #established}. */
  abstract void received(Connection connection);

  /** The attempt has failed, and its connection is closed. Called at most once. */
  abstract void failed(ConnectFailure failure);

  /** Connects to {@code address}, or without one to wherever the pool's host leads. */
  final void dial(@Nullable SocketAddress address, Duration timeout) {
    if (!timeout.isZero()) {
      deadline =
          loop.schedule(
              () -> fail(ConnectFailure.outage("connect timeout")),
              timeout.toNanos(),
              TimeUnit.NANOSECONDS);
    }
    ServerTarget target = settings.target();
    Host first = target.hosts().get(0);
    if (first.isUnixSocket()) {
      connect(List.of(pool.pools().transport().unixAddress(first.socketPath())));
    } else if (address != null) {
      connect(List.of(address));
    } else {
      offLoop(pool.pools().resolvers(), () -> resolve(target), this::connect);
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

  final boolean isEstablished() {
    return established;
  }

  final void fail(ConnectFailure failure) {
    if (finish()) {
      if (connection != null) {
        connection.abort();
      }
      failed(failure);
    }
  }

  @Override
  public final void onInput() {
    if (established) {
      received(requireNonNull(connection));
    } else {
      onSslAnswer(requireNonNull(connection));
    }
  }

  @Override
  public void onClosed() {
    fail(ConnectFailure.outage("it closed the connection"));
  }

  @Override
  public final void onFailure(Throwable cause) {
    fail(ConnectFailure.rejected(describe(cause)));
  }

  private static List<SocketAddress> resolve(ServerTarget target) throws UnknownHostException {
    return Stream.of(InetAddress.getAllByName(target.hosts().get(0).name()))
        .<SocketAddress>map(address -> new InetSocketAddress(address, target.port()))
        .toList();
  }

  private void connect(List<SocketAddress> addresses) {
    LOG.debug("S: {} connecting to {}", pool, addresses.get(0));
    pool.pools()
        .transport()
        .connect(loop, addresses.get(0), created -> connection = created)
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
    connected.channel().attr(DIALED_WITH).set(settings);
    connected.keepAlive(settings.tcpKeepalive());
    if (connected.isTcp() && settings.tls().mode().enabled()) {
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
    } else if (answer == 'S' && settings.tls().isLoaded()) {
      // Not by way of the hashers, whose queue anybody can fill with wrong passwords.
      startTls(connected);
    } else if (answer == 'S') {
      connected.read(false);
      offLoop(
          pool.pools().hashers(),
          () -> {
            settings.tls().load();
            return connected;
          },
          this::startTls);
    } else if (settings.tls().mode().required()) {
      fail(ConnectFailure.rejected("server refused SSL"));
    } else {
      establish(connected);
    }
  }

  private void startTls(Connection connected) {
    ServerTarget target = settings.target();
    connected.startTls(
        settings.tls().newHandler(connected.channel().alloc(), target.host(), target.port()),
        failure -> {
          if (failure == null) {
            establish(connected);
          } else if (failure instanceof SSLException) {
            fail(ConnectFailure.rejected("TLS handshake error: " + describe(failure)));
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
    return root.getMessage() == null ? root.toString() : root.getMessage();
  }
}
