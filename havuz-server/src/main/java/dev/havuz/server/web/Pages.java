package dev.havuz.server.web;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Transport;
import dev.havuz.server.net.Workers;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** What is at each path, and who may see it. Nothing here changes anything. */
final class Pages {
  private static final long LOOP_SECONDS = 2;
  private static final Page OK = Page.text(HttpResponseStatus.OK, "ok");
  private static final Page LOG_IN =
      Page.text(
          HttpResponseStatus.UNAUTHORIZED,
          "log in as one of stats_users or admin_users, with a password");

  private final Sources sources;
  private final Workers workers;
  private final Logins logins;
  private final Metrics named;
  private final Metrics nameless;
  private final Map<String, Supplier<Page>> guarded;

  /** A stuck loop gets no second task queued. Used only on the server's loop. */
  private CompletableFuture<?> loopsRan = CompletableFuture.completedFuture(true);

  Pages(Sources sources, Workers workers) {
    this.sources = sources;
    this.workers = workers;
    logins = new Logins(sources);
    named = new Metrics(sources, sources.control().config().get(Settings.METRICS_MAX_NAMES));
    nameless = new Metrics(sources, 0);
    guarded =
        Map.of(
            "/", () -> resource("index.html", "text/html"),
            "/dashboard.css", () -> resource("dashboard.css", "text/css"),
            "/dashboard.js", () -> resource("dashboard.js", "text/javascript"),
            "/state.json", () -> DashboardState.of(sources),
            "/metrics", named::scrape);
  }

  CompletableFuture<Page> answer(HttpRequest request, SocketChannel channel) {
    if (request.decoderResult().isFailure()) {
      return refuse(HttpResponseStatus.BAD_REQUEST);
    }
    if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
      return refuse(HttpResponseStatus.METHOD_NOT_ALLOWED);
    }
    String path = new QueryStringDecoder(request.uri()).rawPath();
    if (path.equals("/readyz") && sources.control().isShuttingDown()) {
      return CompletableFuture.completedFuture(
          Page.text(HttpResponseStatus.SERVICE_UNAVAILABLE, "shutting down"));
    }
    if (path.equals("/healthz") || path.equals("/readyz")) {
      return health();
    }
    Supplier<Page> page = guarded.get(path);
    if (page == null) {
      return refuse(HttpResponseStatus.NOT_FOUND);
    }
    String authorization = request.headers().get(HttpHeaderNames.AUTHORIZATION);
    InetAddress address = channel.remoteAddress().getAddress();
    return workers.submit(
        channel.eventLoop(),
        () -> {
          if (!channel.isOpen()) {
            return LOG_IN;
          }
          if (authorization == null) {
            return path.equals("/metrics") ? nameless.scrape() : LOG_IN;
          }
          return logins.admit(authorization, address) ? page.get() : LOG_IN;
        });
  }

  /** Whether every loop still runs. A server that is down is no reason to restart its pooler. */
  private CompletableFuture<Page> health() {
    if (loopsRan.isDone()) {
      Transport transport = sources.transport();
      loopsRan =
          CompletableFuture.allOf(
              IntStream.range(0, transport.lanes())
                  .mapToObj(lane -> CompletableFuture.runAsync(() -> {}, transport.loop(lane)))
                  .toArray(CompletableFuture<?>[]::new));
    }
    return loopsRan
        .thenApply(ran -> OK)
        .completeOnTimeout(
            Page.text(HttpResponseStatus.SERVICE_UNAVAILABLE, "an event loop is stuck"),
            LOOP_SECONDS,
            TimeUnit.SECONDS);
  }

  private static CompletableFuture<Page> refuse(HttpResponseStatus status) {
    return CompletableFuture.completedFuture(Page.text(status, status.reasonPhrase()));
  }

  private static Page resource(String name, String type) {
    try (InputStream in = requireNonNull(Pages.class.getResourceAsStream(name), name)) {
      return Page.ok(type + "; charset=utf-8", in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
