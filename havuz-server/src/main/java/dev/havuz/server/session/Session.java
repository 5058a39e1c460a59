package dev.havuz.server.session;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.Borrower;
import dev.havuz.server.backend.Residue;
import dev.havuz.server.config.PoolMode;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Stats;
import dev.havuz.server.session.Lease.Fate;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A client from the end of its authentication until it leaves. It frames the client's input, and
 * holds a backend for as long as the pool mode demands. Used only on its connection's loop.
 *
 * <pre>
 *   idle ──request──► waiting ──backend──► leased ──backend idle, nothing owed──► idle
 *                      │  ▲                  │
 *          cancel: idle┘  └──fence failed────┘
 * </pre>
 */
public final class Session implements Connection.Listener, Borrower.Client {
  /** While its messages cannot go on, a client is read no further than this. */
  private static final int MAX_HELD_BYTES = 64 * 1024;

  private static final ErrorResponse CANCELED =
      ErrorResponse.error(SqlState.QUERY_CANCELED, "canceling statement due to user request");

  /** The client's connection, apart from its session. */
  public interface Owner {
    /** The client has been told that it is logged in. */
    void greeted();

    /** Finds the client's pool anew after a reload; null if its database is gone. */
    @Nullable BackendPool rejoin();

    /** Closes the connection, after sending the error if there is one. */
    void disconnect(@Nullable ErrorResponse error, String reason);
  }

  private final Connection connection;
  private final Owner owner;
  private final CancelKey key;
  private final boolean ownsBackend;
  private final Statements statements = new Statements();
  private final Meter meter = new Meter();
  private final Frame frame = new Frame();
  private final Object inDoubt = new Object();
  private BackendPool pool;
  private SessionSettings settings;
  private Map<String, String> parameters = Map.of();
  private Dialect dialect = Dialect.of(parameters);
  private @Nullable Greeting greeting;
  private @Nullable Borrower borrower;
  private @Nullable Lease lease;
  private @Nullable Backend lastBackend;
  private long requestedAt = System.nanoTime();

  /** The rest of a message that is streaming through, and whether it goes to the backend. */
  private int streaming;

  private boolean streamSent;

  /** After a request was canceled in the queue, messages are dropped as the server would. */
  private boolean skippingToSync;

  private boolean cancelPending;
  private @Nullable ErrorResponse violation;
  private boolean ended;

  /** Takes the settings of the startup packet: wire strings by lower-case name. */
  public Session(
      Connection connection,
      Owner owner,
      BackendPool pool,
      CancelKey key,
      Map<String, String> startup) {
    this.connection = connection;
    this.owner = owner;
    this.pool = pool;
    this.key = key;
    this.ownsBackend = pool.settings().mode() == PoolMode.SESSION;
    this.settings = new SessionSettings(startup);
    this.greeting = new Greeting(pool, startup);
  }

  /** Completes the login, which takes a backend if the server has to be asked. */
  public void start() {
    connection.listen(this);
    Map<String, String> known = requireNonNull(greeting).recall();
    if (known == null) {
      connection.out().flush();
      borrow();
    } else {
      ready(known, BackendMessage.IDLE);
      relay();
    }
  }

  /** Cancels what the client has asked for. The future completes when nothing more can hit. */
  public CompletableFuture<?> cancel() {
    if (greeting == null && lease != null) {
      return lease.cancel();
    }
    if (greeting == null && borrower != null) {
      borrower.withdraw();
      borrower = null;
      cancelPending = true;
      relay();
    }
    return CompletableFuture.completedFuture(true);
  }

  /** Ends the session from outside. */
  public void terminate(ErrorResponse error) {
    end(error, error.message());
  }

  // These five may be called from any thread, and may lag behind.

  public @Nullable Backend backend() {
    Lease current = lease;
    return current == null ? null : current.backend();
  }

  public boolean isWaiting() {
    return borrower != null && lease == null;
  }

  /** When the last request began, by {@link System#nanoTime}. */
  public long requestedAt() {
    return requestedAt;
  }

  public String applicationName() {
    return Wire.toText(parameters.getOrDefault(SessionSettings.APPLICATION_NAME, ""));
  }

  public int preparedStatements() {
    return statements.size();
  }

  @Override
  public void onInput() {
    relay();
  }

  @Override
  public void onWritable() {
    relay();
  }

  @Override
  public void onClosed() {
    // One that said goodbye is owed what it sent before that, as on a direct connection.
    if (!ended && greeting == null && endsWithTerminate(connection.in())) {
      connection.holdInput();
      relay();
    } else {
      end(null, "client unexpected eof");
    }
  }

  @Override
  public void onFailure(Throwable cause) {
    if (lease != null) {
      lease.backend().abort("the client's connection failed");
    }
    connection.out().discard();
    end(null, String.valueOf(cause.getMessage()));
  }

  @Override
  public void borrowed(Backend backend) {
    long now = System.nanoTime();
    Lease fresh = new Lease(this, backend);
    lease = fresh;
    lastBackend = backend;
    fresh.begin(now);
    connection.in().keep();
    if (greeting == null) {
      meter.assigned(stats(), requestedAt, now);
    } else {
      fresh.sync();
    }
    relay();
  }

  @Override
  public void borrowFailed(ErrorResponse error) {
    if (pool.isObsolete()) {
      borrow();
    } else {
      terminate(error);
    }
  }

  @Override
  public Object occupant() {
    return settings;
  }

  @Override
  public boolean outwaitsOutage() {
    return greeting == null;
  }

  Connection connection() {
    return connection;
  }

  Statements statements() {
    return statements;
  }

  SessionSettings settings() {
    return settings;
  }

  Dialect dialect() {
    return dialect;
  }

  /** Stands for this client's settings after something has changed them in a way unknown. */
  Object inDoubt() {
    return inDoubt;
  }

  /** Whether it logged in under session pooling, which it keeps whatever a reload says. */
  boolean ownsBackend() {
    return ownsBackend && greeting == null;
  }

  /** Passes on a ReadyForQuery. */
  void ready(Backend backend, byte transactionStatus) {
    boolean idle = transactionStatus == BackendMessage.IDLE;
    if (!idle && mode() == PoolMode.STATEMENT) {
      requireNonNull(lease).detach();
      violation =
          ErrorResponse.fatal(
              SqlState.PROTOCOL_VIOLATION,
              "transaction blocks not allowed in statement pooling mode");
      return;
    }
    if (greeting != null) {
      greeting.remember(backend.parameters());
    }
    meter.answered(stats(), idle, backend.ledger().size() > 1);
    ready(backend.parameters(), transactionStatus);
  }

  void backendProgressed(boolean guardPassed) {
    if (guardPassed) {
      borrower = null;
      connection.in().forget();
    }
    if (violation != null) {
      terminate(violation);
    } else {
      relay();
    }
  }

  /** The backend is closed, and the server has said that it did not get to the request. */
  void requestDidNotRun(ErrorResponse error, boolean anyBackendWould, boolean canceled) {
    lease = null;
    connection.in().rewind();
    if (anyBackendWould) {
      terminate(error.asFatal());
    } else if (canceled) {
      cancel();
    } else {
      requireNonNull(borrower).borrow();
    }
  }

  void backendLost(String reason) {
    terminate(ErrorResponse.fatal(SqlState.CONNECTION_FAILURE, reason));
  }

  /** Moves everything on that can move: input to the backend, and output to both sockets. */
  private void relay() {
    if (ended) {
      return;
    }
    Inbox in = connection.in();
    Fate last;
    try {
      last = greeting == null ? passInput(in) : Fate.HELD;
    } catch (ProtocolException e) {
      // What the client was owed before its mistake comes first.
      last = leaveOnceDrained(e.toFatal(), String.valueOf(e.getMessage()));
    }
    if (last != Fate.HELD && !connection.isOpen()) {
      end(null, "client unexpected eof");
    }
    if (ended) {
      return;
    }
    if (lease != null) {
      Backend backend = lease.backend();
      if (streaming == 0) {
        backend.ledger().sendRecount(backend.connection().out());
      }
      count(Counter.BYTES_RECEIVED, backend.connection().out().flush());
    }
    count(Counter.BYTES_SENT, connection.out().flush());
    connection.read(last != Fate.HELD || in.size() < MAX_HELD_BYTES);
    if (lease != null) {
      lease.backend().connection().read(connection.isWritable());
      releaseIfDone(lease.backend());
    }
    if (last == Fate.HELD && lease == null && borrower == null && connection.isWritable()) {
      borrow();
    }
  }

  /** Returns HELD if a message is waiting, and anything else if more input is needed. */
  private Fate passInput(Inbox in) {
    long now = 0;
    while (true) {
      if (streaming > 0) {
        Fate fate = stream(in);
        if (streaming > 0) {
          return fate;
        }
      }
      if (!in.peek(frame)) {
        return Fate.SENT;
      }
      checkHeader();
      if (frame.type() != FrontendMessage.COPY_DATA && !frame.isViewable()) {
        return Fate.SENT;
      }
      if (frame.type() == FrontendMessage.TERMINATE) {
        return leaveOnceDrained(null, "client close request");
      }
      Fate fate = lease == null ? answerAlone(frame.type()) : lease.offer(frame, in.keptBytes());
      if (fate == Fate.HELD) {
        return fate;
      }
      streamSent = fate == Fate.SENT;
      if (streamSent && now == 0) {
        now = System.nanoTime();
        meter.sent(now);
      }
      streaming = frame.size() - frame.present();
      in.consume(frame.present());
    }
  }

  private Fate stream(Inbox in) {
    int count = Math.min(streaming, in.size());
    if (!streamSent || lease == null) {
      in.consume(count);
    } else if (!lease.backend().connection().isWritable()) {
      return Fate.HELD;
    } else if (count > 0) {
      lease.backend().connection().out().transfer(in, count);
    }
    streaming -= count;
    return Fate.SENT;
  }

  private void checkHeader() {
    FrontendMessage.checkHeader(frame);
    int limit = pool.settings().config().get(Settings.MAX_PACKET_SIZE);
    if (frame.size() > limit) {
      throw new ProtocolException(
          "a message of " + frame.size() + " bytes is over max_packet_size, which is " + limit);
    }
  }

  /** Deals with a message that needs no backend; any other is held. */
  private Fate answerAlone(byte type) {
    if (cancelPending) {
      cancelPending = false;
      CANCELED.writeTo(connection.out().buffer());
      if (FrontendMessage.endsRequest(type)) {
        ready(parameters, BackendMessage.IDLE);
      } else {
        skippingToSync = true;
      }
    } else if (skippingToSync) {
      if (type == FrontendMessage.SYNC) {
        skippingToSync = false;
        ready(parameters, BackendMessage.IDLE);
      }
    } else if (type != FrontendMessage.FLUSH && !FrontendMessage.isCopy(type)) {
      return Fate.HELD;
    }
    return Fate.DROPPED;
  }

  private Fate leaveOnceDrained(@Nullable ErrorResponse error, String reason) {
    if (lease == null || lease.drain()) {
      end(error, reason);
    }
    return Fate.HELD;
  }

  private void borrow() {
    if (pool.isObsolete()) {
      BackendPool next = owner.rejoin();
      if (next == null) {
        terminate(
            ErrorResponse.fatal(
                SqlState.INVALID_CATALOG_NAME, "no such database: " + pool.database().name()));
        return;
      }
      pool = next;
    }
    requestedAt = System.nanoTime();
    borrower = new Borrower(pool, connection, this);
    borrower.borrow();
  }

  private void releaseIfDone(Backend backend) {
    boolean keep = requireNonNull(lease).isForLife() || statements.needsItsBackend();
    if (!keep
        && backend.ledger().isIdle()
        && !backend.isBeingCanceled()
        && !(streaming > 0 && streamSent)) {
      lease = null;
      if (backend.occupant() == inDoubt) {
        backend.setOccupant(null);
      }
      Handback.afterRequest(backend, System.nanoTime());
    }
  }

  private void ready(Map<String, String> reported, byte transactionStatus) {
    ByteBuf out = connection.out().buffer();
    if (reported != parameters) {
      report(reported, out);
    }
    if (greeting != null) {
      greeting = null;
      BackendMessage.backendKeyData(out, key);
      owner.greeted();
    }
    BackendMessage.readyForQuery(out, transactionStatus);
  }

  /** Tells the client how the server's parameters differ from those that it saw last. */
  private void report(Map<String, String> reported, ByteBuf out) {
    boolean changed = false;
    for (Map.Entry<String, String> parameter : reported.entrySet()) {
      if (!parameter.getValue().equals(parameters.get(parameter.getKey()))) {
        BackendMessage.parameterStatus(out, parameter.getKey(), parameter.getValue());
        changed = true;
        if (greeting == null) {
          // The pool's own user is no choice of the client's, and must not follow it to another.
          settings =
              parameter.equals(Map.entry("session_authorization", Wire.fromText(pool.user())))
                  ? settings.without(parameter.getKey())
                  : settings.withReported(parameter.getKey(), parameter.getValue());
        }
      }
    }
    parameters = reported;
    dialect = changed ? Dialect.of(reported) : dialect;
  }

  private void end(@Nullable ErrorResponse error, String reason) {
    if (ended) {
      return;
    }
    ended = true;
    Lease last = lease;
    lease = null;
    if (borrower != null) {
      borrower.withdraw();
    }
    owner.disconnect(last != null && last.hasSaidItsLast() ? null : error, reason);
    if (last != null) {
      last.detach();
      if (last.backend().isOpen()) {
        Handback.afterClient(last.backend(), streaming > 0 && streamSent, ownsBackend);
      }
    } else if (lastBackend != null && lastBackend.fence().residue().includes(Residue.OBJECTS)) {
      lastBackend.pool().slots().cleanNow(lastBackend.slot());
    }
  }

  private static boolean endsWithTerminate(Inbox in) {
    int start = in.index() + in.size() - Frame.HEADER_SIZE;
    return in.size() >= Frame.HEADER_SIZE
        && in.buffer().getByte(start) == FrontendMessage.TERMINATE
        && in.buffer().getInt(start + 1) == Integer.BYTES;
  }

  private PoolMode mode() {
    return ownsBackend ? PoolMode.SESSION : pool.settings().mode();
  }

  private Stats stats() {
    return pool.database().stats();
  }

  private void count(Counter counter, long amount) {
    if (amount > 0) {
      stats().add(counter, amount);
    }
  }
}
