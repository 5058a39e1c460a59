package dev.havuz.server.net;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.ProtocolException;
import dev.havuz.server.config.Config;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.EpollTcpInfo;
import io.netty.channel.unix.UnixChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.ScheduledFuture;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A socket with its two buffers. It belongs to one event loop at a time, and but for the methods
 * that describe it, is used only there. Its {@link Listener} changes as a login proceeds.
 */
public final class Connection {
  private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

  /** How long a peer that does not read can put off its disconnection. */
  private static final Duration LINGER = Duration.ofSeconds(5);

  private static final Duration LAST_WORDS_POLL = Duration.ofMillis(2);
  private static final int LAST_WORDS_POLLS = 25;

  /** How the kernel says that it has given up on a peer. */
  private static final Pattern UNANSWERED = Pattern.compile("timed out|No route|unreachable");

  /** What happens on a connection. No call is made from inside a call to the connection. */
  public interface Listener {
    /** The inbox has grown. */
    void onInput();

    /** Called once. The inbox still has what was received, until the listener lets it go. */
    void onClosed();

    /** Unsent output has shrunk to where more may be written. */
    default void onWritable() {}

    /** One of the listener's methods threw. The connection is closed after this call. */
    void onFailure(Throwable cause);
  }

  private final Transport transport;
  private final Channel channel;
  private final Inbox in;
  private final Outbox out;
  private final Instant connectedAt = Instant.now();
  private @Nullable Listener listener;
  private @Nullable Runnable onOverdrawn;
  private int lane;
  private boolean reading = true;
  private boolean closing;
  private boolean inputHeld;
  private volatile boolean silent;
  private volatile String tls = "";
  private volatile @Nullable InetSocketAddress relayedFrom;

  Connection(Transport transport, Channel channel) {
    this.transport = transport;
    this.channel = channel;
    this.in = new Inbox(transport.inputBudget());
    this.out = new Outbox(channel);
    this.lane = transport.laneOf(channel.eventLoop());
    channel.pipeline().addLast(new Events());
  }

  public void listen(Listener listener) {
    this.listener = listener;
  }

  /** Says how to end it if it holds much input while memory for that has run out. */
  public void whenOverdrawn(Runnable end) {
    onOverdrawn = end;
  }

  public Inbox in() {
    return in;
  }

  public Outbox out() {
    return out;
  }

  public Channel channel() {
    return channel;
  }

  public EventLoop loop() {
    return channel.eventLoop();
  }

  public int lane() {
    return lane;
  }

  public boolean isOpen() {
    return !closing && channel.isOpen();
  }

  public boolean isTcp() {
    return channel.remoteAddress() instanceof InetSocketAddress;
  }

  /** Whether the peer is a process of the system user that this one runs as. */
  public boolean isFromOwnUser() {
    return transport.user().isPeerOf(channel);
  }

  /** The network's round trip as the kernel has measured it; zero where it does not say. */
  public Duration roundTrip() {
    return channel instanceof EpollSocketChannel tcp && tcp.isOpen()
        ? Duration.ofNanos(TimeUnit.MICROSECONDS.toNanos(tcp.tcpInfo().rtt()))
        : Duration.ZERO;
  }

  /** The number of its file descriptor; -1 where the transport does not say. */
  public int descriptor() {
    return channel instanceof UnixChannel unix ? unix.fd().intValue() : -1;
  }

  /** Adds to the reason for its end that the network went silent, if it did. */
  public String explain(String reason) {
    return silent ? reason + " (the network went silent)" : reason;
  }

  /** Closes it if Linux is repeating packets, and has had no answer for so long. Any thread. */
  public void closeIfUnheardFor(Duration patience) {
    if (channel instanceof EpollSocketChannel tcp) {
      try {
        EpollTcpInfo info = tcp.tcpInfo();
        if (info.retransmits() > 0 && info.lastAckRecv() >= patience.toMillis() && tcp.isOpen()) {
          silent = true;
          // Or the kernel would go on trying, and might deliver a request much later.
          tcp.config().setSoLinger(0);
          channel.close();
        }
      } catch (ChannelException closedMeanwhile) {
        // Nothing is left to close.
      }
    }
  }

  /** The system user at the other end of a Unix socket, if it has a name. May block. */
  public @Nullable String peerUser() {
    return transport.user().nameOfPeer(channel);
  }

  /** The other end, or the client that a proxy there has named. */
  public Endpoint remote() {
    return Endpoint.of(source(), channel.localAddress());
  }

  /** The address of {@link #remote}; null on a Unix socket. */
  public @Nullable InetAddress remoteAddress() {
    return source() instanceof InetSocketAddress inet ? inet.getAddress() : null;
  }

  public Endpoint local() {
    return Endpoint.of(channel.localAddress(), channel.remoteAddress());
  }

  public Instant connectedAt() {
    return connectedAt;
  }

  /** The protocol and cipher in use, or nothing without TLS. */
  public String tls() {
    return tls;
  }

  /** Whether unsent output is within its bound. What is written to a closed socket is dropped. */
  public boolean isWritable() {
    return channel.isWritable() || !channel.isOpen();
  }

  /** Starts or stops reading from the socket. */
  public void read(boolean wanted) {
    if (reading != wanted) {
      reading = wanted;
      channel.config().setAutoRead(wanted);
    }
  }

  /** Applies the {@code tcp_*} settings. */
  public void tune(Config config) {
    if (isTcp() && channel.isOpen()) {
      TcpOptions.apply(config, channel);
    }
  }

  /** Encrypts all further traffic. {@code whenDone} gets null, or why the handshake failed. */
  public void startTls(SslHandler handler, Consumer<@Nullable Throwable> whenDone) {
    out.flush();
    handler
        .handshakeFuture()
        .addListener(
            handshake -> {
              if (handshake.isSuccess()) {
                SSLSession session = handler.engine().getSession();
                tls = session.getProtocol() + "/" + session.getCipherSuite();
              }
              run(() -> whenDone.accept(handshake.cause()));
            });
    channel.pipeline().addFirst(handler);
  }

  /**
   * Hands an idle connection to another loop, and runs {@code then} there, also if the connection
   * has closed meanwhile. That costs one wake-up, where relaying between loops would cost one for
   * each message.
   */
  public void moveTo(EventLoop target, Runnable then) {
    channel
        .deregister()
        .addListener(
            deregistered -> {
              // Also one that is closing: without a loop, nobody would hear of its end.
              if (channel.isOpen()) {
                lane = transport.laneOf(target);
                target.register(channel).addListener(registered -> then.run());
              } else {
                target.execute(then);
              }
            });
  }

  /** Runs a listener's own work now, treating its failure like that of any other event. */
  public void run(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }

  /** Like {@link #run}, later and on this connection's loop. Safe for any thread. */
  public void post(Runnable work) {
    loop().execute(() -> run(work));
  }

  /** Like {@link #post}, after a delay. Returns null for a delay of zero, which means never. */
  public @Nullable ScheduledFuture<?> after(Duration delay, Runnable work) {
    return delay.isZero()
        ? null
        : loop().schedule(() -> run(work), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Keeps the inbox past {@link Listener#onClosed}, until {@link #close} is called. */
  public void holdInput() {
    inputHeld = true;
  }

  /** Sends what is in the outbox, and closes. The listener hears of no more input. */
  public void close() {
    if (stopListening()) {
      channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
      abortAfter(LINGER);
    }
  }

  /** Like {@link #close}, with last words that wait a moment for a condition. */
  public void closeWith(Consumer<ByteBuf> lastWords, BooleanSupplier ready) {
    if (stopListening()) {
      sayLast(lastWords, ready, LAST_WORDS_POLLS);
      abortAfter(LINGER);
    }
  }

  /** Sends what is in the outbox, and gives the peer some time to close first. */
  public void awaitClose(Duration patience) {
    if (stopListening()) {
      read(true);
      abortAfter(patience);
    }
  }

  /** Closes at once, whatever is unsent. */
  public void abort() {
    out.discard();
    stopListening();
    channel.close();
  }

  void relayedFrom(InetSocketAddress client) {
    relayedFrom = client;
  }

  private @Nullable SocketAddress source() {
    InetSocketAddress relayed = relayedFrom;
    return relayed == null ? channel.remoteAddress() : relayed;
  }

  private void sayLast(Consumer<ByteBuf> lastWords, BooleanSupplier ready, int pollsLeft) {
    if (pollsLeft > 0 && channel.isOpen() && !ready.getAsBoolean()) {
      after(LAST_WORDS_POLL, () -> sayLast(lastWords, ready, pollsLeft - 1));
    } else {
      ByteBuf last = channel.alloc().ioBuffer();
      lastWords.accept(last);
      channel.writeAndFlush(last).addListener(ChannelFutureListener.CLOSE);
    }
  }

  private boolean stopListening() {
    boolean wasOpen = isOpen();
    if (closing) {
      out.discard();
    }
    out.flush();
    closing = true;
    inputHeld = false;
    if (!channel.isOpen()) {
      // Later, since the caller may be in the middle of a message.
      loop().execute(in::clear);
    }
    return wasOpen;
  }

  private void abortAfter(Duration delay) {
    if (channel.isOpen()) {
      ScheduledFuture<?> timer = requireNonNull(after(delay, channel::close));
      channel.closeFuture().addListener(closed -> timer.cancel(false));
    }
  }

  private void fail(Throwable cause) {
    boolean peersFault = cause instanceof ProtocolException || cause instanceof DecoderException;
    if (cause instanceof OutOfMemoryError) {
      LOG.warn("out of memory for the connection with {}: {}", remote(), cause.getMessage());
    } else if (!peersFault && !loop().isShuttingDown()) {
      LOG.error("internal error on the connection with {}", remote(), cause);
    }
    try {
      if (listener != null) {
        listener.onFailure(cause);
      }
    } finally {
      close();
    }
  }

  private final class Events extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf received = (ByteBuf) message;
      if (closing || listener == null) {
        received.release();
      } else {
        in.add(received);
        listener.onInput();
        if (onOverdrawn != null && in.isOverdrawn()) {
          onOverdrawn.run();
        }
      }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      if (channel.isWritable()) {
        EventLoop here = loop();
        post(
            () -> {
              if (here == loop() && isOpen() && listener != null) {
                listener.onWritable();
              }
            });
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      if (listener != null) {
        run(listener::onClosed);
      }
      out.discard();
      if (!inputHeld) {
        in.clear();
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      // A broken socket is followed by channelInactive, once what it still holds has been read.
      if (cause instanceof IOException) {
        LOG.debug("socket error with {}: {}", remote(), cause.toString());
        if (UNANSWERED.matcher(cause.toString()).find()) {
          silent = true;
        }
      } else {
        fail(cause);
      }
    }
  }
}
