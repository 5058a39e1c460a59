package dev.havuz.server.session;

import dev.havuz.pgwire.Wire;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.PooledDatabase;
import dev.havuz.server.catalog.Queries;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Distribution;
import dev.havuz.server.observe.Stats;
import org.jspecify.annotations.Nullable;

/** Times the requests and transactions of one session, for the statistics and for {@link Pace}. */
final class Meter {
  /** A read that takes longer than this would delay the others in a batch. */
  private static final long QUICK_NANOS = 1_000_000;

  private final Queries queries;
  private String database;
  private Stats stats;
  private long requestedAt = System.nanoTime();
  private long requestStart;
  private long transactionStart;
  private boolean anyRequest;
  private boolean assigned;
  private long progress;
  private long transactions;

  /** The statement of a single request that is running alone, and how that is going. */
  private @Nullable Scan timed;

  private long roundTripNanos;
  private long answerBytes;
  private boolean failed;

  /** What the request is counted under in {@link Queries}: the last statement that it has sent. */
  private @Nullable Scan running;

  private @Nullable Scan ran;
  private long batchShareNanos;
  private long answeredAt = requestedAt;

  Meter(PooledDatabase pooled, Queries queries) {
    this.queries = queries;
    this.database = pooled.name();
    this.stats = pooled.stats();
  }

  void countFor(PooledDatabase pooled) {
    database = pooled.name();
    stats = pooled.stats();
  }

  /** Safe for any thread. */
  Loan loan(Backend backend, String applicationName) {
    long start = requestStart;
    Scan current = running;
    Scan shown = current == null ? ran : current;
    Loan.State state =
        start != 0
            ? Loan.State.ACTIVE
            : transactionStart != 0 ? Loan.State.IDLE_IN_TRANSACTION : Loan.State.IDLE;
    return new Loan(
        backend,
        state,
        start != 0 ? start : answeredAt,
        applicationName,
        shown == null ? "" : Wire.toText(shown.text()));
  }

  long requestedAt() {
    return requestedAt;
  }

  /** A number that changes whenever the client makes a request, goes on with one or is answered. */
  long progress() {
    return progress;
  }

  /** How many transactions the client has ended. */
  long transactions() {
    return transactions;
  }

  /** A request needs a backend. {@code single} is its statement, if it has just one. */
  void requested(@Nullable Scan single, long now) {
    requestedAt = now;
    progress++;
    assigned = false;
    timed = single;
  }

  /** It has got one. A request that is sent again counts once. */
  void assigned(Backend backend, long now) {
    roundTripNanos = backend.roundTripNanos();
    if (!assigned) {
      assigned = true;
      stats.add(Counter.SERVER_ASSIGNMENTS, 1);
      stats.record(Distribution.WAIT_TIME, now - requestedAt);
    }
    requestStart = 0;
    answerBytes = 0;
    running = null;
    failed = false;
    started(now);
  }

  /** Some message has gone to the server, or is being answered here. */
  void started(long now) {
    anyRequest = true;
    requestStart = requestStart == 0 ? now : requestStart;
    transactionStart = transactionStart == 0 ? now : transactionStart;
  }

  void startedNow() {
    if (requestStart == 0) {
      started(System.nanoTime());
    }
  }

  void running(Scan statement) {
    running = statement;
  }

  /** The statement has run in a batch, and held the backend for its share of that. */
  void ranInBatch(Scan statement, long shareNanos) {
    running = statement;
    batchShareNanos = shareNanos;
  }

  void failed() {
    failed = true;
    stats.add(Counter.QUERY_ERRORS, 1);
  }

  /** The server knows no function or relation of a name that the request has used. */
  void namedNothing() {
    if (timed != null) {
      timed.namedNothing();
    }
  }

  /** A value that was quoted wrongly looks like a name, so the statement is not fit to be shown. */
  void misspelled() {
    running = Scan.UNKNOWN;
  }

  void received(long bytes) {
    progress++;
    if (bytes > 0) {
      stats.add(Counter.BYTES_RECEIVED, bytes);
    }
  }

  /** The login, which comes before any request, does not count. */
  void sent(long bytes) {
    if (bytes > 0 && anyRequest) {
      answerBytes += bytes;
      stats.add(Counter.BYTES_SENT, bytes);
    }
  }

  /** The request says nothing about how its statement does alone. */
  void untimed() {
    timed = null;
  }

  /**
   * The client is getting a ReadyForQuery. More may be owed, in a pipeline.
   *
   * @param unsentBytes how much of the answer has yet to be {@link #sent}
   */
  void answered(boolean endsTransaction, boolean moreOwed, long unsentBytes) {
    progress++;
    transactions += endsTransaction ? 1 : 0;
    if (requestStart == 0) {
      return;
    }
    long now = System.nanoTime();
    if (timed != null) {
      judge(timed, Math.max(1, now - requestStart - roundTripNanos), answerBytes + unsentBytes);
      timed = null;
    }
    stats.add(Counter.QUERIES, 1);
    stats.record(Distribution.QUERY_TIME, now - requestStart);
    countStatement(batchShareNanos == 0 ? now - requestStart : batchShareNanos, moreOwed);
    answeredAt = now;
    requestStart = moreOwed ? now : 0;
    if (endsTransaction) {
      stats.add(Counter.TRANSACTIONS, 1);
      stats.record(Distribution.TRANSACTION_TIME, now - transactionStart);
      transactionStart = requestStart;
    }
  }

  private void countStatement(long nanos, boolean moreOwed) {
    if (running != null) {
      queries.count(running, nanos, database);
    }
    // A transaction that begins without a server must not show the statement of the one before.
    if (running != null || requestStart == transactionStart) {
      ran = running;
    }
    running = moreOwed ? running : null;
    batchShareNanos = 0;
  }

  private void judge(Scan scan, long nanos, long bytes) {
    boolean heavy =
        scan.form() == Scan.Form.READ
            && (nanos > QUICK_NANOS || bytes > BatchMember.MAX_ANSWER_BYTES / 2);
    scan.pace().ran(failed);
    if (failed || heavy) {
      scan.pace().bad();
    } else {
      scan.pace().good(nanos);
    }
  }
}
