package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BodyReader;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.Wire;
import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.pgwire.sql.Token;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.PoolSettings;
import dev.havuz.server.backend.SettingsProbe;
import dev.havuz.server.catalog.Effect;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.catalog.Verdict;
import dev.havuz.server.config.Consistency;
import dev.havuz.server.config.PoolMode;
import dev.havuz.server.config.Routing;
import dev.havuz.server.routing.Cluster;
import dev.havuz.server.routing.Reader;
import dev.havuz.server.routing.Replica;
import dev.havuz.server.routing.Wishes;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides, for a client of a routed database, on which host each transaction or single statement
 * runs. When in doubt that is the primary. Used only on the client's loop.
 */
final class Steering {
  /** A lost connection, a conflict with recovery, a shutdown, a failing disk. */
  private static final List<String> STANDBYS_FAULTS = List.of("08", "40", "57P", "58");

  /** What a standby may refuse this client and no other, such as a role that is serializable. */
  private static final List<String> REFUSALS = List.of("0A", "25", "55000", "XX");

  /** After a refusal, the client's reads stay on the primary for this long. */
  private static final Duration SHUN = Duration.ofSeconds(10);

  /** A name or a privilege that is missing may come with a migration that it has yet to replay. */
  private static final List<String> PERHAPS_LATE = List.of("3F", "42");

  private static final String READ_ONLY_TRANSACTION = "25006";

  /** Enough for the longest comment that forces a side. */
  private static final int COMMENT_BYTES = 128;

  private final Session session;
  private final Cluster cluster;
  private final Reader reader;

  private Wishes wishes;
  private SessionSettings wishedWith;
  private PoolSettings wishedUnder;

  /** Where the present request goes; null for the primary. */
  private @Nullable Replica replica;

  private @Nullable BackendPool replicaPool;
  private boolean repeatable;
  private boolean waiting;
  private boolean complained;
  private long shunsUntil = System.nanoTime() - SHUN.toNanos();

  Steering(Session session, Cluster cluster, boolean hasRun) {
    this.session = session;
    this.cluster = cluster;
    this.reader = new Reader(cluster, hasRun);
    this.wishedWith = session.state().settings();
    this.wishedUnder = session.pool().settings();
    this.wishes = Wishes.of(wishedWith.values(), wishedUnder);
  }

  /** Elsewhere a pin would leave the client with reads of any age, and with no way to write. */
  static boolean mayStayOnReplica(Session session) {
    PoolSettings pool = session.pool().settings();
    return pool.database().target().routing() == Routing.REPLICA
        || Wishes.of(session.state().settings().values(), pool).side() == Wishes.Side.REPLICA;
  }

  static ErrorResponse strandedBy(String pin) {
    return ErrorResponse.fatal(
            SqlState.FEATURE_NOT_SUPPORTED, "the session has state on a replica: " + pin)
        .withHint("Start the statement or its BEGIN with /* havuz:primary */.");
  }

  Cluster cluster() {
    return cluster;
  }

  /** Chooses for the request that is held. False if it is to be offered again after a wait. */
  boolean steer(@Nullable SingleRequest request, long now) {
    if (waiting) {
      return false;
    }
    leave();
    Replica chosen = cluster.routing() == Routing.PRIMARY ? null : choose(request, now);
    if (waiting) {
      return false;
    }
    if (chosen != null && !hasPoolOf(chosen)) {
      replicaPool = session.pool().replicaPool(chosen.host());
    }
    replica = replicaPool == null ? null : chosen;
    reader.enter(replica);
    return true;
  }

  boolean isWaiting() {
    return waiting;
  }

  /** The replica's pool, if the present request goes to one. */
  @Nullable BackendPool detour() {
    return replica == null ? null : replicaPool;
  }

  /** Whether the present request is on a replica, and could run again without anybody noticing. */
  boolean isRepeatable() {
    return replica != null && repeatable;
  }

  /** Takes an error from the replica, and says whether the primary might not have given it. */
  boolean blamesReplica(ErrorResponse error) {
    boolean faulty = error.isFatal() || isAmong(STANDBYS_FAULTS, error);
    if (faulty) {
      if (repeatable || error.sqlState().startsWith("40")) {
        setAside(error.message());
      }
    } else if (repeatable && error.sqlState().equals(READ_ONLY_TRANSACTION)) {
      session.pool().database().catalog().schemaChanged();
    } else if (repeatable && isAmong(REFUSALS, error)) {
      shunsUntil = System.nanoTime() + SHUN.toNanos();
    }
    return faulty || isAmong(REFUSALS, error) || isAmong(PERHAPS_LATE, error);
  }

  /** Some of the answer has gone out. */
  void answerBegan() {
    repeatable = false;
  }

  /** Takes the failure to get a backend, and says whether the primary is to be tried instead. */
  boolean fallsBackAfter(ErrorResponse error) {
    BackendPool failed = detour();
    // That is query_wait_timeout, which the client has then waited for once already.
    if (failed == null || error.sqlState().equals(SqlState.PROTOCOL_VIOLATION)) {
      return false;
    }
    // A server that only refuses this user is still of use to the others.
    if (!error.sqlState().startsWith("28") && !failed.isObsolete()) {
      setAside(error.message());
    }
    fallBack();
    return true;
  }

  /** Sends the present request to the primary after all. */
  void fallBack() {
    leave();
    reader.enter(null);
  }

  /** The client has had its answers, and holds no backend. */
  void finished() {
    reader.saw(replica);
    leave();
  }

  void leave() {
    if (replica != null) {
      reader.leave(replica);
      replica = null;
    }
  }

  private static boolean isAmong(List<String> classes, ErrorResponse error) {
    return classes.stream().anyMatch(error.sqlState()::startsWith);
  }

  private void setAside(String reason) {
    if (replica != null) {
      cluster.setAside(replica.host(), reason);
    }
  }

  private boolean hasPoolOf(Replica chosen) {
    return replicaPool != null
        && !replicaPool.isObsolete()
        && chosen.host().equals(replicaPool.replicaHost());
  }

  private @Nullable Replica choose(@Nullable SingleRequest request, long now) {
    followWishes();
    DeferredTransaction deferred = session.deferred();
    Wishes.Side side =
        wishes.sideFor(
            deferred != null ? deferred.commands().get(0) : request != null ? request.sql() : "");
    if (side == Wishes.Side.PRIMARY || needsPrimary(request) || now - shunsUntil < 0) {
      return null;
    }
    boolean read = request != null && deferred == null && isPlainRead(request, now);
    boolean forced = side == Wishes.Side.REPLICA;
    if (!read
        && !forced
        && cluster.routing() != Routing.REPLICA
        && !beginsReadOnly(request, deferred)) {
      return null;
    }
    // Only this way round, since a write may follow the first statement in the same transaction.
    if (request == null && deferred == null && wishes.sideFor(firstSql()) == Wishes.Side.PRIMARY) {
      return null;
    }
    // A statement that has been made under a name cannot be made again.
    repeatable = read && !makesNamedStatement(requireNonNull(request));
    if (read && !repeatable && !forced && cluster.routing() == Routing.SPLIT) {
      return null;
    }
    Replica chosen =
        reader.choose(forced ? Consistency.EVENTUAL : wishes.consistency(), wishes.readAfter());
    if (reader.shouldWait()) {
      waiting = true;
      reader.waitFor(() -> session.connection().post(this::waited));
    }
    return chosen;
  }

  /** The start of the SQL that the held message has or names; empty if there is none. */
  private String firstSql() {
    Frame message = new Frame();
    try {
      if (!session.connection().in().peek(message)) {
        return "";
      }
      BodyReader body = message.body();
      if (message.type() == FrontendMessage.PARSE || message.type() == FrontendMessage.BIND) {
        body.stringBytes();
      } else if (message.type() != FrontendMessage.QUERY) {
        return "";
      }
      if (message.type() != FrontendMessage.BIND) {
        return new String(body.bytes(Math.min(body.remaining(), COMMENT_BYTES)), ISO_8859_1);
      }
      Statement bound = session.state().statements.get(Wire.truncateName(body.wireString()));
      Definition definition = bound == null ? null : bound.definition();
      return definition == null ? "" : definition.sql();
    } catch (ProtocolException malformed) {
      return "";
    }
  }

  private void waited() {
    waiting = false;
    reader.waited();
    session.relay();
  }

  @SuppressWarnings("ReferenceEquality") // A change makes a new object.
  private void followWishes() {
    SessionSettings settings = session.state().settings();
    PoolSettings pool = session.pool().settings();
    if (settings != wishedWith || pool != wishedUnder) {
      wishedWith = settings;
      wishedUnder = pool;
      wishes = Wishes.of(settings.values(), pool);
      complained = false;
    }
    String complaint = wishes.complaint();
    if (complaint != null && !complained) {
      complained = true;
      ErrorResponse.writeNotice(session.connection().out().buffer(), complaint);
      session.connection().out().flush();
    }
  }

  /** A standby can neither listen nor be serializable, and a session would stay on it for good. */
  private boolean needsPrimary(@Nullable SingleRequest request) {
    return session.subscription().isActive()
        || !session.state().unreviewed.isEmpty()
        || (request != null && request.scan().footprint().has(Effect.LISTENS))
        || "serializable".equalsIgnoreCase(wishedWith.values().get(SettingsProbe.DEFAULT_ISOLATION))
        || (session.mode() == PoolMode.SESSION && cluster.routing() != Routing.REPLICA);
  }

  /** A verdict that is due is renewed on the primary, whose catalog is the newest. */
  private boolean isPlainRead(SingleRequest request, long now) {
    if (request.scan().form() != Scan.Form.READ) {
      return false;
    }
    Verdict verdict = session.pool().database().catalog().verdict(request.scan(), now);
    return verdict.isInert()
        && verdict.due().isEmpty()
        && !verdict.footprint().has(Effect.NEEDS_PRIMARY);
  }

  private static boolean makesNamedStatement(SingleRequest request) {
    return request.parses() && !"".equals(request.name());
  }

  private boolean beginsReadOnly(
      @Nullable SingleRequest request, @Nullable DeferredTransaction deferred) {
    if (!wishes.splitsTransactions()) {
      return false;
    }
    if (deferred != null) {
      return suitStandby(deferred.commands());
    }
    return request != null
        && request.scan().form() == Scan.Form.BEGIN
        && suitStandby(List.of(request.sql()));
  }

  /**
   * Whether the commands that open a transaction say READ ONLY, and nothing that a standby refuses.
   */
  private static boolean suitStandby(List<String> commands) {
    boolean readOnly = false;
    for (String command : commands) {
      SqlLexer lexer = new SqlLexer(command.getBytes(ISO_8859_1), true);
      while (lexer.next() != Token.END) {
        if (lexer.is("write") || lexer.is("serializable")) {
          return false;
        }
        readOnly |= lexer.is("only");
      }
    }
    return readOnly;
  }
}
