package dev.havuz.server.backend;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.auth.Credentials;
import dev.havuz.server.config.Host;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.SocketFaults;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A connection of Havuz's own to one host, outside any pool, for one question at a time. It is
 * opened by the first question, and again by the first after a failure. Used only on its loop.
 */
public final class HostLink implements Connection.Listener, BackendLogin.Caller {
  /** For a connection that has been given up, whose end must not be taken for the next one's. */
  private static final Connection.Listener DEAF =
      new Connection.Listener() {
        @Override
        public void onInput() {}

        @Override
        public void onClosed() {}

        @Override
        public void onFailure(Throwable cause) {}
      };

  private final Pools pools;
  private final Host host;
  private final EventLoop loop;
  private final Supplier<Login> login;
  private final Consumer<String> onLost;
  private final Frame frame = new Frame();
  private @Nullable BackendLogin attempt;
  private @Nullable Connection connection;
  private @Nullable Question question;
  private volatile @Nullable SocketAddress address;

  /**
   * How a link logs in.
   *
   * @param parameters for the startup packet, in place of the entry's own
   */
  public record Login(
      PoolSettings settings,
      String user,
      Credentials credentials,
      Map<String, String> parameters) {}

  private static final class Question {
    final String sql;
    final Consumer<List<@Nullable String>> then;
    final ScheduledFuture<?> deadline;
    List<@Nullable String> row = List.of();

    Question(String sql, Consumer<List<@Nullable String>> then, ScheduledFuture<?> deadline) {
      this.sql = sql;
      this.then = then;
      this.deadline = deadline;
    }
  }

  /** {@code onLost} hears the cause of each failure, whether or not a question was open. */
  public HostLink(
      Pools pools, Host host, EventLoop loop, Supplier<Login> login, Consumer<String> onLost) {
    this.pools = pools;
    this.host = host;
    this.loop = loop;
    this.login = login;
    this.onLost = onLost;
  }

  /** Whether an answer is still owed, so that nothing can be asked. */
  public boolean isBusy() {
    return question != null;
  }

  /** Where it is connected to, if it is. Safe for any thread. */
  public @Nullable SocketAddress address() {
    return address;
  }

  /** Runs SQL, and passes on its last row. An error or the time-out ends the connection instead. */
  public void ask(String sql, Duration timeout, Consumer<List<@Nullable String>> then) {
    question =
        new Question(
            sql,
            then,
            loop.schedule(
                () -> fail("it did not answer in time"), timeout.toNanos(), TimeUnit.NANOSECONDS));
    if (connection == null) {
      attempt = new BackendLogin(this, pools, login.get().settings(), host, loop);
      attempt.start(null);
    } else {
      send(connection, sql);
    }
  }

  /** Ends the connection, and reports that. */
  public void fail(String cause) {
    close();
    onLost.accept(cause);
  }

  /** Ends the connection, and leaves any question unanswered. */
  public void close() {
    Connection open = connection;
    connection = null;
    address = null;
    if (question != null) {
      question.deadline.cancel(false);
      question = null;
    }
    if (attempt != null) {
      attempt.abandon();
      attempt = null;
    }
    if (open != null) {
      open.listen(DEAF);
      FrontendMessage.terminate(open.out().buffer());
      open.close();
    }
  }

  @Override
  public String user() {
    return login.get().user();
  }

  @Override
  public Credentials credentials() {
    return login.get().credentials();
  }

  @Override
  public void amend(Map<String, String> startup) {
    startup.keySet().retainAll(Set.of("user"));
    login.get().parameters().forEach((name, value) -> startup.put(name, Wire.fromText(value)));
    startup.put("search_path", "pg_catalog");
  }

  @Override
  public void loggedIn(
      BackendLogin winner, Connection opened, CancelKey key, Map<String, String> parameters) {
    attempt = null;
    connection = opened;
    address = opened.isTcp() ? opened.channel().remoteAddress() : null;
    opened.listen(this);
    send(opened, requireNonNull(question).sql);
  }

  @Override
  public void failed(BackendLogin loser, ConnectFailure cause) {
    fail(SocketFaults.describe(cause));
  }

  @Override
  public void onInput() {
    Connection open = connection;
    while (open != null && open == connection && open.in().peek(frame) && frame.isViewable()) {
      byte type = frame.type();
      if (frame.isOversized()) {
        fail("it sent a message of " + frame.size() + " bytes");
        return;
      }
      if (type == BackendMessage.ERROR_RESPONSE) {
        fail(ErrorResponse.read(frame.body()).message());
        return;
      }
      Question asked = question;
      if (asked != null && type == BackendMessage.DATA_ROW) {
        asked.row = frame.body().values();
      }
      open.in().consume(frame.size());
      if (asked != null && type == BackendMessage.READY_FOR_QUERY) {
        question = null;
        asked.deadline.cancel(false);
        asked.then.accept(asked.row);
      }
    }
  }

  @Override
  public void onClosed() {
    fail("it closed the connection");
  }

  @Override
  public void onFailure(Throwable cause) {
    fail(SocketFaults.describe(cause));
  }

  private static void send(Connection to, String sql) {
    FrontendMessage.query(to.out().buffer(), sql);
    to.out().flush();
  }
}
