package dev.havuz.server.backend;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.auth.Credentials;
import dev.havuz.server.config.Host;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs one short query on a connection of its own, which takes no slot and so gets through when the
 * pool is stuck. The connection is closed afterwards.
 */
final class SideQuery implements BackendLogin.Caller, Connection.Listener {
  private static final int MAX_ROWS = 10_000;

  private final BackendPool pool;
  private final String sql;
  private final Frame frame = new Frame();
  private final List<List<@Nullable String>> rows = new ArrayList<>();
  private final CompletableFuture<List<List<@Nullable String>>> result = new CompletableFuture<>();
  private @Nullable Connection connection;

  private SideQuery(BackendPool pool, String sql) {
    this.pool = pool;
    this.sql = sql;
  }

  /** Logs in as the pool does. The rows are wire strings. */
  static CompletableFuture<List<List<@Nullable String>>> ask(
      BackendPool pool, Host host, String sql, Duration timeout) {
    SideQuery query = new SideQuery(pool, sql);
    EventLoop loop = pool.pools().transport().loop(0);
    BackendLogin login = new BackendLogin(query, pool.pools(), pool.settings(), host, loop);
    loop.execute(() -> login.start(null));
    return query
        .result
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .whenCompleteAsync((rows, failure) -> query.hangUp(login), loop);
  }

  @Override
  public String user() {
    return pool.user();
  }

  @Override
  public Credentials credentials() {
    return pool.credentials();
  }

  @Override
  public void amend(Map<String, String> startup) {
    startup.put("application_name", "havuz advice");
  }

  @Override
  public void failed(BackendLogin attempt, ConnectFailure cause) {
    result.completeExceptionally(cause);
  }

  @Override
  public void loggedIn(
      BackendLogin winner, Connection opened, CancelKey key, Map<String, String> parameters) {
    connection = opened;
    opened.listen(this);
    FrontendMessage.query(opened.out().buffer(), Wire.fromText(sql));
    FrontendMessage.terminate(opened.out().buffer());
    opened.out().flush();
  }

  @Override
  public void onInput() {
    Inbox in = requireNonNull(connection).in();
    while (in.peek(frame) && frame.isViewable()) {
      if (frame.isOversized() || rows.size() > MAX_ROWS) {
        throw new ProtocolException("the answer is too long");
      } else if (frame.type() == BackendMessage.ERROR_RESPONSE) {
        result.completeExceptionally(new ConnectFailure(ErrorResponse.read(frame.body())));
      } else if (frame.type() == BackendMessage.DATA_ROW) {
        rows.add(frame.body().values());
      } else if (frame.type() == BackendMessage.READY_FOR_QUERY) {
        result.complete(List.copyOf(rows));
      }
      in.consume(frame.size());
    }
  }

  @Override
  public void onClosed() {
    result.completeExceptionally(ConnectFailure.outage("it closed the connection"));
  }

  @Override
  public void onFailure(Throwable cause) {
    result.completeExceptionally(cause);
  }

  private void hangUp(BackendLogin login) {
    login.abandon();
    if (connection != null) {
      connection.abort();
    }
  }
}
