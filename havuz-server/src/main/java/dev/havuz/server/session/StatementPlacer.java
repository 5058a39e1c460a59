package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.Ledger;
import dev.havuz.server.backend.OwnNames;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Request;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.backend.StatementCache;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.catalog.Scan.Command;
import dev.havuz.server.catalog.Scan.Kind;
import dev.havuz.server.observe.Counter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sees to it that the backend has a client's statement before a message that needs it.
 *
 * <p>A statement that has to be prepared again may come out with another result than the client was
 * promised, and must then not run. So the client's message is held until the server has described
 * it, and is then offered again.
 */
final class StatementPlacer {
  private static final ErrorResponse TOO_LONG_TO_KEEP =
      ErrorResponse.error(
              SqlState.PROGRAM_LIMIT_EXCEEDED,
              "the unnamed prepared statement is too long to be kept between transactions")
          .withHint("Parse it again, or give it a name.");

  private final Lease lease;
  private final Statements statements;
  private final StatementCache cache;
  private final Ledger ledger;
  private final Sender sender;

  /** The held message's statements whose result has changed, with their parameter types. */
  private final Map<Statement, String> stale = new HashMap<>();

  /** Whether all that came before the held message has been answered. */
  private boolean waited;

  StatementPlacer(Lease lease, Statements statements, Backend backend) {
    this.lease = lease;
    this.statements = statements;
    this.cache = backend.statements();
    this.ledger = backend.ledger();
    this.sender = backend.sender();
  }

  /**
   * The backend's name for a statement of the client's, or null if the message must be held.
   *
   * @param toDescribe whether the message is a Describe rather than a Bind
   */
  @Nullable String locate(String name, boolean toDescribe) {
    if (statements.isUnsettled(name)) {
      return null;
    }
    Statement statement = statements.get(name);
    if (statement == null) {
      return locateUnknown(name);
    }
    if (!placeNamedIn(statement.scan)) {
      return null;
    }
    if (statement.nameWhileParsing != null) {
      return statement.nameWhileParsing;
    }
    if (name.isEmpty() || statement.definition() == null || lease.isForLife()) {
      return placeUnderOwnName(name, statement, toDescribe) ? name : null;
    }
    Object analysisKey = lease.analysisKey();
    String shared = cache.shared(statement.key(analysisKey));
    if (shared != null || !isTransactionStatusKnown()) {
      return shared;
    }
    String fresh = newSharedName();
    if (placeStandIn(statement, fresh, toDescribe, () -> cache.discard(fresh))) {
      return fresh;
    }
    prepare(
        statement,
        fresh,
        () -> cache.share(statement.key(analysisKey), fresh),
        () -> cache.discard(fresh));
    return null;
  }

  /**
   * Puts the statements that some SQL refers to under the names that it uses, so that the server
   * itself runs them, drops them, or reports them as duplicate or unknown.
   *
   * @return false if the message must be held
   */
  boolean placeNamedIn(Scan scan) {
    if (scan.commands().isEmpty()) {
      return true;
    }
    Set<String> placed = new HashSet<>();
    for (Command command : scan.commands()) {
      String name = command.statement();
      Statement statement = statements.get(name);
      boolean needed = statement != null && command.kind() == Kind.EXECUTE && placed.add(name);
      if (statements.isUnsettled(name)
          || (needed && !placeUnderOwnName(name, requireNonNull(statement), false))) {
        return false;
      }
    }
    scan.commands().stream()
        .map(Command::statement)
        .filter(placed::add)
        .forEach(this::mirrorExistence);
    return true;
  }

  /** Makes a name taken on the backend exactly if it is taken for the client. Cannot fail. */
  void mirrorExistence(String name) {
    Statement wanted = statements.get(name);
    if (!isInPlace(name, wanted)) {
      closeOwnName(name);
      if (wanted != null) {
        Reply placed =
            Groundwork.then(lease, () -> cache.setUnderOwnName(name, StatementCache.OTHER));
        FrontendMessage.parse(sender.request(Request.PARSE, placed), name, StandIn.EMPTY);
      }
    }
  }

  /** Makes room for one more shared statement, and names it. */
  String newSharedName() {
    sender.closeStatementsBeyond(lease.backend().pool().settings().maxPreparedStatements() - 1);
    lease.count(Counter.SERVER_PARSES);
    return cache.newName();
  }

  /** Whether the name that {@link #locate} gave is that of a stand-in for a changed result. */
  boolean isStale(@Nullable Statement statement) {
    return stale.containsKey(statement);
  }

  /** The held message has been sent or skipped. The next one finds out for itself. */
  void messageGone() {
    waited = false;
    if (!stale.isEmpty()) {
      stale.clear();
    }
  }

  private @Nullable String locateUnknown(String name) {
    if (name.startsWith(OwnNames.PREFIX) && !lease.isForLife()) {
      return OwnNames.NOTHING;
    }
    mirrorExistence(name);
    return name;
  }

  private boolean placeUnderOwnName(String name, Statement statement, boolean toDescribe) {
    if (isInPlace(name, statement)) {
      return true;
    }
    if (statement.definition() == null) {
      lease.refuse(TOO_LONG_TO_KEEP, true);
      return false;
    }
    if (!isTransactionStatusKnown()) {
      return false;
    }
    closeOwnName(name);
    Runnable taken = () -> cache.setUnderOwnName(name, StatementCache.OTHER);
    if (placeStandIn(statement, name, toDescribe, taken)) {
      return true;
    }
    lease.count(Counter.SERVER_PARSES);
    prepare(statement, name, () -> cache.setUnderOwnName(name, statement), taken);
    return false;
  }

  /** A pending message that went under the client's name does the same on both sides. */
  private boolean isInPlace(String name, @Nullable Statement statement) {
    return statements.isPending(name)
        ? statement == null
            || statement.nameWhileParsing == null
            || cache.underOwnName(name) == statement
        : cache.underOwnName(name) == statement;
  }

  private void closeOwnName(String name) {
    sender.closeStatement(name, Groundwork.then(lease, () -> cache.setUnderOwnName(name, null)));
  }

  /** If it is not, has the message held until it is. */
  private boolean isTransactionStatusKnown() {
    boolean known = waited || lease.isBetweenTransactions() || ledger.owesNothing();
    waited = true;
    if (!known) {
      lease.awaitAnswers();
    }
    return known;
  }

  /** Parses a stand-in if the statement itself cannot be had, and says whether it did. */
  private boolean placeStandIn(
      Statement statement, String name, boolean toDescribe, Runnable parsed) {
    Definition definition = requireNonNull(statement.definition());
    String types = stale.get(statement);
    // A failed transaction refuses these two in the same words as it would refuse the Parse.
    boolean unparsable =
        ledger.isInFailedTransaction()
            && !statement.scan.endsTransaction()
            && (!toDescribe || Definition.NO_ROWS.equals(definition.shape()));
    if (types == null && !unparsable) {
      return false;
    }
    FrontendMessage.parse(
        sender.request(Request.PARSE, Groundwork.then(lease, parsed)),
        name,
        (types == null ? StandIn.EMPTY : StandIn.STALE).getBytes(ISO_8859_1),
        (types == null ? definition.parameterTypes() : types).getBytes(ISO_8859_1));
    return true;
  }

  private void prepare(Statement statement, String name, Runnable fits, Runnable misfits) {
    Definition promised = requireNonNull(statement.definition());
    Dialect current = lease.session().state().dialect();
    boolean otherDialect = !current.equals(promised.dialect()) && !ledger.isInFailedTransaction();
    boolean forSql = !name.isEmpty() && !name.startsWith(OwnNames.PREFIX);
    boolean betweenTransactions = lease.isBetweenTransactions();
    Groundwork quiet = new Groundwork(lease);
    if (otherDialect) {
      promised.dialect().setLocally(sender, quiet);
    }
    Preparation preparation = new Preparation(statement, promised, fits, misfits);
    promised.writeParse(
        sender.request(Request.PARSE, Groundwork.then(lease, preparation::parsed)), name);
    sender.describeStatement(name, preparation);
    if (otherDialect) {
      current.setLocally(sender, quiet);
    }
    if (betweenTransactions && (otherDialect || forSql)) {
      // A snapshot has been taken, which would stop the client from choosing its isolation level.
      sender.commitAside(quiet);
    }
    lease.awaitAnswers();
  }

  /** Checks a statement that was prepared again against what its client was promised. */
  private final class Preparation extends Describing {
    private final Statement statement;
    private final Definition promised;
    private final Runnable fits;
    private final Runnable misfits;

    private boolean exists;

    Preparation(Statement statement, Definition promised, Runnable fits, Runnable misfits) {
      super(StatementPlacer.this.lease, false);
      this.statement = statement;
      this.promised = promised;
      this.fits = fits;
      this.misfits = misfits;
    }

    void parsed() {
      exists = true;
    }

    @Override
    ErrorResponse translate(ErrorResponse error) {
      lease.groundworkFailed();
      return error;
    }

    @Override
    public void settled(Outcome outcome) {
      if (outcome == Outcome.DONE) {
        Definition actual = description.of(promised);
        if (promised.shape() == null) {
          statement.define(actual);
        }
        if (promised.shape() == null || promised.shape().equals(actual.shape())) {
          fits.run();
          return;
        }
        stale.put(statement, actual.parameterTypes());
      }
      if (exists) {
        misfits.run();
      }
    }
  }
}
