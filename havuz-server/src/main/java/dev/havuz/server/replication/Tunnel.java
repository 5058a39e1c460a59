package dev.havuz.server.replication;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.Replication;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.Borrower;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.WalSender;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.SocketFaults;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Stats;
import dev.havuz.server.session.Session;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A replication client, from the end of its authentication until it leaves. It gets a backend that
 * is opened for it with its own startup settings, counts against its pool, and ends with it. Used
 * only on its connection's loop.
 */
public final class Tunnel implements Connection.Listener, Borrower.Client, Backend.Holder {
  /** Until it has a backend, a client is read no further than this. */
  private static final int MAX_HELD_BYTES = 64 * 1024;

  private record Link(Backend backend, Pipe requests, Pipe replies) {}

  private final Connection connection;
  private final Session.Owner owner;
  private final Stats stats;
  private final CancelKey key;
  private final WalSender walSender;
  private final Borrower borrower;
  private volatile @Nullable Link link;
  private boolean ended;

  public Tunnel(
      Connection connection,
      Session.Owner owner,
      BackendPool pool,
      CancelKey key,
      WalSender walSender) {
    this.connection = connection;
    this.owner = owner;
    this.stats = pool.database().stats();
    this.key = key;
    this.walSender = walSender;
    this.borrower = new Borrower(pool, connection, this);
  }

  public void start() {
    connection.listen(this);
    connection.out().flush();
    borrower.borrow();
  }

  /** Null while it waits for one. Safe for any thread. */
  public @Nullable Backend backend() {
    Link current = link;
    return current == null ? null : current.backend();
  }

  /** Cancels what the client has asked for. The future completes when that is over. */
  public CompletableFuture<?> cancel() {
    Backend backend = backend();
    return backend == null || ended ? CompletableFuture.completedFuture(true) : backend.cancel();
  }

  /** Ends it from outside. */
  public void terminate(ErrorResponse error) {
    end(error, error.message());
  }

  @Override
  public WalSender walSender() {
    return walSender;
  }

  @Override
  public void borrowed(Backend backend) {
    Connection server = backend.connection();
    link = new Link(backend, new Pipe(connection, server), new Pipe(server, connection));
    backend.hold(this);
    server.listen(new ServerSide(backend));
    ByteBuf out = connection.out().buffer();
    backend.parameters().forEach((name, value) -> BackendMessage.parameterStatus(out, name, value));
    BackendMessage.backendKeyData(out, key);
    owner.greeted();
    BackendMessage.readyForQuery(connection.out().buffer(), BackendMessage.IDLE);
    progress();
  }

  @Override
  public void borrowFailed(ErrorResponse error) {
    boolean waitedInVain = error.message().startsWith("query_wait_timeout");
    if (waitedInVain) {
      terminate(error);
    } else {
      end(
          ErrorResponse.fatal(error.sqlState(), "login failed: " + error.message()),
          "login failed");
    }
  }

  @Override
  public Reply unsolicited() {
    return Reply.IGNORED;
  }

  @Override
  public void progress() {
    Link current = link;
    if (current == null) {
      connection.read(connection.in().size() < MAX_HELD_BYTES);
    } else if (!ended) {
      stats.add(Counter.BYTES_RECEIVED, current.requests().pump());
      stats.add(Counter.BYTES_SENT, current.replies().pump());
      if (current.requests().endsWith(FrontendMessage.TERMINATE)) {
        end(null, "client close request");
      }
    }
  }

  @Override
  public void lost(String reason) {
    terminate(ErrorResponse.fatal(SqlState.CONNECTION_FAILURE, reason));
  }

  @Override
  public void onInput() {
    progress();
  }

  @Override
  public void onWritable() {
    progress();
  }

  @Override
  public void onClosed() {
    end(null, "client unexpected eof");
  }

  @Override
  public void onFailure(Throwable cause) {
    end(null, SocketFaults.describe(cause));
  }

  private void end(@Nullable ErrorResponse error, String reason) {
    if (ended) {
      return;
    }
    ended = true;
    Link last = link;
    if (last == null) {
      borrower.withdraw();
      owner.disconnect(error, reason);
      return;
    }
    boolean saidItsLast =
        last.replies().isMidMessage()
            || (last.replies().endsWith(BackendMessage.ERROR_RESPONSE) && !last.backend().isOpen());
    owner.disconnect(saidItsLast ? null : error, reason);
    if (last.requests().isMidMessage()) {
      last.backend().abort("replication client disconnected");
    } else {
      last.backend().close("replication client disconnected");
    }
  }

  /** Takes the server's messages past the backend's ledger, which knows no replication. */
  private final class ServerSide implements Connection.Listener {
    private final Backend backend;

    ServerSide(Backend backend) {
      this.backend = backend;
    }

    @Override
    public void onInput() {
      // A logical one runs SQL too, and whoever hears of a change may go and read it.
      if (walSender.kind() == Replication.LOGICAL) {
        backend.pool().database().wrote();
      }
      progress();
    }

    @Override
    public void onWritable() {
      progress();
    }

    @Override
    public void onClosed() {
      backend.onClosed();
    }

    @Override
    public void onFailure(Throwable cause) {
      backend.onFailure(cause);
    }
  }
}
