package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.BackendMessage.Column;
import dev.havuz.pgwire.BindValues;
import dev.havuz.pgwire.BodyReader;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.server.catalog.Effect;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.config.PoolMode;
import dev.havuz.server.net.Connection;
import dev.havuz.server.session.Lease.Fate;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers for a client that holds no backend, where none is needed. */
final class Shortcuts {
  private static final int BOOL = 16;

  private static final ErrorResponse CANCELED =
      ErrorResponse.error(SqlState.QUERY_CANCELED, "canceling statement due to user request");

  private final Session session;
  private final SessionState state;
  private final Connection connection;
  private @Nullable DeferredTransaction deferred;
  private boolean cancelPending;

  /** After a request was canceled in the queue, messages are dropped as the server would. */
  private boolean skippingToSync;

  Shortcuts(Session session, SessionState state, Connection connection) {
    this.session = session;
    this.state = state;
    this.connection = connection;
  }

  @Nullable DeferredTransaction deferred() {
    return deferred;
  }

  /** The deferred transaction is over, or a backend has it now. */
  void endDeferred() {
    if (deferred != null) {
      deferred.end();
      deferred = null;
    }
  }

  boolean isBetweenTransactions() {
    return deferred == null && !skippingToSync;
  }

  /** Has the request that is waiting answered as canceled. */
  void cancelWaiting() {
    cancelPending = true;
  }

  /** Deals with a message that needs no backend whatever comes with it; any other is held. */
  Fate take(byte type) {
    if (cancelPending) {
      cancelPending = false;
      CANCELED.writeTo(connection.out().buffer());
      skippingToSync = !FrontendMessage.endsRequest(type);
      if (type == FrontendMessage.QUERY) {
        state.statements.set("", null);
      }
      if (deferred != null) {
        deferred.fail();
      }
    } else if (skippingToSync) {
      skippingToSync = type != FrontendMessage.SYNC;
    } else {
      return type == FrontendMessage.FLUSH || FrontendMessage.isCopy(type)
          ? Fate.DROPPED
          : Fate.HELD;
    }
    if (!skippingToSync) {
      ready();
    }
    return Fate.DROPPED;
  }

  /** Says whether it has answered the request. */
  boolean answer(SingleRequest request) {
    if (request.describesStatement()) {
      return false;
    }
    return switch (request.scan().form()) {
      case BEGIN -> deferred == null && begin(request);
      case SET_LOCAL, SET_TRANSACTION ->
          deferred != null && deferred.hasRoom() && set(deferred, request);
      case COMMIT, ROLLBACK -> deferred != null && finish(deferred, request);
      case DISCARD_ALL -> deferred == null && discardAll(request);
      case READ ->
          deferred == null
              && request.scan().footprint().has(Effect.SIGNALS_BACKEND)
              && signal(request);
      case OTHER -> false;
    };
  }

  private boolean begin(SingleRequest request) {
    if (session.mode() != PoolMode.TRANSACTION || !cannotFail(request)) {
      return false;
    }
    deferred =
        new DeferredTransaction(
            connection.after(DeferredTransaction.MAX_DELAY, session::needBackend));
    deferred.add(request);
    complete(request, startsWithBegin(request) ? "BEGIN" : "START TRANSACTION");
    ready();
    return true;
  }

  private boolean set(DeferredTransaction transaction, SingleRequest request) {
    if (!cannotFail(request)) {
      return false;
    }
    transaction.add(request);
    state.update(
        state.settings().values(), request.scan().footprint().setLocally(), session.pool().marks());
    complete(request, "SET");
    ready();
    return true;
  }

  /** Nothing has run in the transaction, so there is nothing to commit. */
  private boolean finish(DeferredTransaction transaction, SingleRequest request) {
    // A listening client is owed what came meanwhile before it is told, which takes a review.
    if (!isBare(request) || session.subscription().isActive()) {
      return false;
    }
    complete(
        request,
        request.scan().form() == Scan.Form.COMMIT && !transaction.hasFailed()
            ? "COMMIT"
            : "ROLLBACK");
    endDeferred();
    ready();
    return true;
  }

  /** On a backend it would drop the statements that all clients share. */
  private boolean discardAll(SingleRequest request) {
    if (session.subscription().isActive() || !isBare(request)) {
      return false;
    }
    complete(request, "DISCARD ALL");
    session.ready(state.discardAll(), BackendMessage.IDLE, false);
    return true;
  }

  /** Time-outs cancel this way just when the pool is full of what they want to cancel. */
  private boolean signal(SingleRequest request) {
    BindValues bind = request.isQuery() ? null : values(request);
    Signal signal = request.isQuery() || bind != null ? Signal.of(request.sql(), bind) : null;
    if (signal == null || !signal.send(session)) {
      return false;
    }
    int format = bind != null && bind.resultFormats().contains(1) ? 1 : 0;
    ByteBuf out = acknowledge(request);
    if (request.describesPortal()) {
      BackendMessage.rowDescription(out, List.of(new Column(signal.function(), BOOL, 1)), format);
    }
    BackendMessage.dataRow(out, List.of(format == 0 ? "t" : "\1"));
    BackendMessage.commandComplete(out, "SELECT 1");
    ready();
    return true;
  }

  private static boolean startsWithBegin(SingleRequest request) {
    SqlLexer lexer = new SqlLexer(request.sql().getBytes(ISO_8859_1), true);
    lexer.next();
    return lexer.is("begin");
  }

  private boolean cannotFail(SingleRequest request) {
    return DeferredTransaction.cannotFail(request, session.pool().marks()) && isBare(request);
  }

  /** Whether it declares and binds no parameters, so that nothing about those can fail. */
  private boolean isBare(SingleRequest request) {
    BindValues bind = request.isQuery() ? null : values(request);
    return request.isQuery()
        || (bind != null
            && bind.values().isEmpty()
            && bind.formats().size() <= 1
            && requireNonNull(request.statement().definition())
                .parameterTypes()
                .equals(Definition.NO_PARAMETERS));
  }

  private @Nullable BindValues values(SingleRequest request) {
    try {
      BodyReader body = request.values(connection.in());
      BindValues values = BindValues.read(body);
      return body.remaining() == 0 ? values : null;
    } catch (ProtocolException malformed) {
      return null;
    }
  }

  /** Answers a command that returns no rows. */
  private void complete(SingleRequest request, String tag) {
    if (request.parses()) {
      Statement statement = request.statement();
      statement.define(
          requireNonNull(statement.definition())
              .describedAs(Definition.NO_PARAMETERS, Definition.NO_ROWS));
    }
    ByteBuf out = acknowledge(request);
    if (request.describesPortal() && !request.isQuery()) {
      BackendMessage.empty(out, BackendMessage.NO_DATA);
    }
    BackendMessage.commandComplete(out, tag);
  }

  private ByteBuf acknowledge(SingleRequest request) {
    ByteBuf out = connection.out().buffer();
    session.meter().startedNow();
    request.applyTo(state.statements);
    if (request.parses()) {
      BackendMessage.empty(out, BackendMessage.PARSE_COMPLETE);
    }
    if (!request.isQuery()) {
      BackendMessage.empty(out, BackendMessage.BIND_COMPLETE);
    }
    return out;
  }

  private void ready() {
    session.meter().untimed();
    session.ready(
        state.parameters(), deferred == null ? BackendMessage.IDLE : deferred.status(), false);
  }
}
