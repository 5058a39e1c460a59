package dev.havuz.server.web;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.SocketFaults;
import dev.havuz.server.net.Workers;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers one request on each connection. It has a loop of its own, so that it can neither slow the
 * pooler's loops nor be silenced by them.
 */
public final class WebServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
  private static final int MAX_CONNECTIONS = 64;
  private static final long CONNECTION_SECONDS = 15;

  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("havuz-http", true), NioIoHandler.newFactory());
  private final Workers workers = new Workers("havuz-pages", 2);
  private final Pages pages;

  /** Oldest first. Used only on the loop. */
  private final Deque<Channel> open = new ArrayDeque<>();

  private int port;

  private WebServer(Sources sources) {
    pages = new Pages(sources, workers);
  }

  /** Starts listening at {@code http_listen}. */
  public static WebServer open(Sources sources) throws ConfigException {
    WebServer server = new WebServer(sources);
    server.bind(sources.control().config());
    return server;
  }

  public int port() {
    return port;
  }

  @Override
  public void close() {
    workers.close();
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(2, TimeUnit.SECONDS);
  }

  private void bind(Config config) throws ConfigException {
    InetSocketAddress wanted = config.get(Settings.HTTP_LISTEN).orElseThrow();
    String host = wanted.getHostString();
    InetSocketAddress address =
        host.equals("*")
            ? new InetSocketAddress(wanted.getPort())
            : new InetSocketAddress(host, wanted.getPort());
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loop)
            .channel(NioServerSocketChannel.class)
            // A process that takes over from another must be able to start beside it.
            .option(
                NioChannelOption.of(StandardSocketOptions.SO_REUSEPORT),
                config.get(Settings.SO_REUSEPORT))
            .childHandler(
                new ChannelInitializer<SocketChannel>() {
                  @Override
                  protected void initChannel(SocketChannel channel) {
                    accept(channel);
                  }
                })
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      close();
      throw config.error(
          Settings.HTTP_LISTEN,
          "cannot listen there: "
              + (address.isUnresolved() ? "unknown host" : SocketFaults.describe(bound.cause())));
    }
    port = ((InetSocketAddress) bound.channel().localAddress()).getPort();
    LOG.info("serving HTTP on {}:{}", host, port);
  }

  /** The oldest makes room, so that idle connections cannot lock a health check out. */
  private void accept(SocketChannel channel) {
    if (open.size() >= MAX_CONNECTIONS) {
      open.remove().close();
    }
    open.add(channel);
    ScheduledFuture<?> deadline =
        channel.eventLoop().schedule(() -> channel.close(), CONNECTION_SECONDS, TimeUnit.SECONDS);
    channel
        .closeFuture()
        .addListener(
            closed -> {
              deadline.cancel(false);
              open.remove(channel);
            });
    channel.pipeline().addLast(new HttpServerCodec(), new Exchange(channel));
  }

  private final class Exchange extends SimpleChannelInboundHandler<HttpRequest> {
    private final SocketChannel channel;
    private boolean asked;

    Exchange(SocketChannel channel) {
      this.channel = channel;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
      if (!asked) {
        asked = true;
        pages
            .answer(request, channel)
            .exceptionally(this::failed)
            .thenAccept(
                page ->
                    channel
                        .writeAndFlush(page.toResponse())
                        .addListener(ChannelFutureListener.CLOSE));
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      LOG.debug("closing an HTTP connection: {}", cause.toString());
      channel.close();
    }

    private Page failed(Throwable cause) {
      LOG.warn("an HTTP request failed", cause);
      return Page.text(HttpResponseStatus.INTERNAL_SERVER_ERROR, "see the log");
    }
  }
}
