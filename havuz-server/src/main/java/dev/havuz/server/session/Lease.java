package dev.havuz.server.session;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.Ledger;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Request;
import dev.havuz.server.backend.Residue;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.catalog.Verdict;
import dev.havuz.server.net.Outbox;
import dev.havuz.server.observe.Counter;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One client's use of one backend: from the fence, through any number of requests, until the
 * backend is idle with nothing owed. Both connections are on the same loop for that long.
 *
 * <p>The client offers its messages one by one. One that cannot go yet is {@link Fate#HELD}, and is
 * offered again whenever the backend makes progress.
 */
final class Lease implements Backend.Holder {
  /** The most answers that a backend may owe before the client's next message waits. */
  private static final int MAX_OWED = 4096;

  /** The most input that is kept for sending again while the guard is unconfirmed. */
  private static final int MAX_KEPT_BYTES = 256 * 1024;

  /** What became of a message. */
  enum Fate {
    SENT,
    DROPPED,
    HELD
  }

  private final Session session;
  private final Backend backend;
  private final Ledger ledger;
  private final Sender sender;
  private final Guard guard = new Guard();
  private final Relayed relayed = new Relayed(this);
  private final Reply barrier =
      new Reply() {
        @Override
        public void settled(Outcome outcome) {
          barriers--;
        }
      };

  /** Null if the client has the backend to itself for life, so that nothing needs renaming. */
  private final @Nullable StatementRelay statements;

  private int barriers;
  private boolean anySent;
  private boolean requestEnded;
  private boolean groundworkFailed;
  private boolean fatalRelayed;
  private boolean canceled;
  private boolean detached;

  Lease(Session session, Backend backend) {
    this.session = session;
    this.backend = backend;
    this.ledger = backend.ledger();
    this.sender = backend.sender();
    this.statements =
        session.ownsBackend() ? null : new StatementRelay(this, session.statements(), backend);
  }

  /** Writes what must come before the client's first message. */
  void begin(long now) {
    backend.hold(this);
    SessionSettings settings = session.settings();
    if (backend.occupant() != settings) {
      backend.fence().write(settings.values(), now, guard.scrubbing, guard.setting);
      backend.setOccupant(settings);
    }
    if (statements == null) {
      backend.fence().vacate();
    }
    if (ledger.owesNothing()) {
      sender.marker(guard.scrubbing);
    }
    sender.mark(guard.end);
    soil(Residue.SETTINGS);
  }

  /** Sends a Sync that the client did not, and whose ReadyForQuery it is to get. */
  void sync() {
    sender.sync(relayed);
    session.statements().syncSent();
    requestEnded = true;
  }

  /** Whether the client keeps the backend until it leaves. */
  boolean isForLife() {
    return statements == null;
  }

  Backend backend() {
    return backend;
  }

  /** Passes on a message as far as it has arrived. Messages that were kept can be sent again. */
  Fate offer(Frame message, int keptBytes) {
    byte type = message.type();
    boolean partial = message.present() < message.size();
    if (!guard.hasPassed() && (requestEnded || partial || keptBytes > MAX_KEPT_BYTES)) {
      return hold();
    }
    if (ledger.isRecounting() || !backend.connection().isWritable()) {
      return Fate.HELD;
    }
    boolean copying = ledger.awaitsCopyData();
    if (!copying && type != FrontendMessage.COPY_DATA && ledger.size() > MAX_OWED) {
      return hold();
    }
    if (!copying && !FrontendMessage.isCopy(type) && barriers > 0) {
      return hold();
    }
    if (ledger.isSkipping() && skip(type)) {
      return Fate.DROPPED;
    }
    if (copying
        && !FrontendMessage.isCopy(type)
        && type != FrontendMessage.SYNC
        && type != FrontendMessage.FLUSH) {
      throw new ProtocolException(
          String.format(
              Locale.ROOT, "unexpected message type 0x%02X during COPY from stdin", type));
    }
    if (!send(message)) {
      return hold();
    }
    anySent = true;
    groundworkFailed = false;
    requestEnded |= FrontendMessage.endsRequest(type);
    return Fate.SENT;
  }

  /** Whether every answer that can come without more input from the client has come. */
  boolean drain() {
    hold();
    return ledger.owesNothing() || ledger.awaitsCopyData();
  }

  CompletableFuture<?> cancel() {
    if (ledger.owesNothing()) {
      return CompletableFuture.completedFuture(true);
    }
    canceled = true;
    return backend.cancel();
  }

  /** Keeps whatever the server still says from the client. */
  void detach() {
    detached = true;
  }

  /**
   * Whether the client has been sent part of a message, or a FATAL, so that no error can follow.
   */
  boolean hasSaidItsLast() {
    return fatalRelayed || backend.isMidMessage();
  }

  @Override
  public Reply unsolicited() {
    return relayed;
  }

  @Override
  public void progress() {
    ErrorResponse error = guard.error();
    if (error != null) {
      backend.close("the fence failed: " + error.message());
      session.requestDidNotRun(error, guard.isSettingRefused(), canceled);
    } else {
      session.backendProgressed(guard.hasPassed());
    }
  }

  @Override
  public void lost(String reason) {
    session.backendLost(reason);
  }

  // What follows is for the replies and the statement relay.

  Relayed relayed() {
    return relayed;
  }

  @Nullable Outbox clientOut() {
    return detached || guard.error() != null ? null : session.connection().out();
  }

  void ready(byte transactionStatus) {
    if (clientOut() != null) {
      session.ready(backend, transactionStatus);
    }
  }

  void errorRelayed(ErrorResponse error) {
    fatalRelayed |= error.isFatal();
  }

  /** A message that was sent on behalf of the held one has failed. */
  void groundworkFailed() {
    groundworkFailed = true;
  }

  /** Holds the client's next messages until all that is owed now has been answered. */
  void awaitAnswers() {
    barriers++;
    sender.mark(barrier);
  }

  void willRun(Verdict verdict) {
    soil(verdict.residue());
    if (verdict.changesSettings()) {
      backend.setOccupant(session.inDoubt());
    }
  }

  void soil(Residue residue) {
    backend.fence().soil(residue);
  }

  /** Equal wherever the server would analyse a statement as it does on this backend now. */
  Object analysisKey() {
    SessionSettings settings = session.settings();
    return backend.occupant() == settings ? settings.analysisKey() : session.inDoubt();
  }

  Dialect dialect() {
    return session.dialect();
  }

  /** Whether the client's next message is the first of a transaction. */
  boolean isBetweenTransactions() {
    return !anySent || ledger.isIdle();
  }

  int maxPreparedStatements() {
    return backend.pool().settings().maxPreparedStatements();
  }

  void count(Counter counter) {
    backend.pool().database().stats().add(counter, 1);
  }

  private Fate hold() {
    ledger.demandAnswers(backend.connection().out());
    return Fate.HELD;
  }

  /** Says whether the server, being in its skipping, would ignore this message. */
  private boolean skip(byte type) {
    if (statements != null) {
      statements.skipping();
    }
    if (groundworkFailed && type == FrontendMessage.QUERY) {
      // The client takes the error for that of its Query, and sends no Sync to end the skipping.
      sync();
    }
    groundworkFailed = false;
    return type != FrontendMessage.SYNC;
  }

  private boolean send(Frame message) {
    if (statements != null) {
      try {
        return statements.send(message);
      } catch (ProtocolException malformed) {
        // The server will stumble over the same bytes, and has the right words for it.
        if (message.isOversized()) {
          throw malformed;
        }
      }
    }
    return sendAsIs(message);
  }

  /** Sends a message that needs no bookkeeping of statements. It always goes. */
  boolean sendAsIs(Frame message) {
    Request request = Request.of(message.type());
    boolean syncMayBeSwallowed = request == Request.COPY_END && ledger.endsWithSync();
    message.copyTo(
        request == null ? backend.connection().out().buffer() : sender.request(request, relayed));
    if (request == Request.SYNC) {
      session.statements().syncSent();
    } else if (request == Request.FUNCTION_CALL) {
      willRun(Verdict.UNKNOWN);
    } else if (syncMayBeSwallowed) {
      awaitAnswers();
    }
    return true;
  }
}
