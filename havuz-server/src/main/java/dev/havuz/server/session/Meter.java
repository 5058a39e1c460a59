package dev.havuz.server.session;

import dev.havuz.server.observe.Counter;
import dev.havuz.server.observe.Stats;

/** Times the requests and transactions of one session, and counts them for its database. */
final class Meter {
  private long requestStart;
  private long transactionStart;

  /** A backend has been assigned, after a wait that began at {@code since}. */
  void assigned(Stats stats, long since, long now) {
    stats.add(Counter.SERVER_ASSIGNMENTS, 1);
    stats.add(Counter.WAIT_TIME, now - since);
  }

  /** Some message has gone to the server. */
  void sent(long now) {
    requestStart = requestStart == 0 ? now : requestStart;
    transactionStart = transactionStart == 0 ? now : transactionStart;
  }

  /** The client has got a ReadyForQuery. More may be owed, in a pipeline. */
  void answered(Stats stats, boolean endsTransaction, boolean moreOwed) {
    if (requestStart == 0) {
      return;
    }
    long now = System.nanoTime();
    stats.add(Counter.QUERIES, 1);
    stats.add(Counter.QUERY_TIME, now - requestStart);
    requestStart = moreOwed ? now : 0;
    if (endsTransaction) {
      stats.add(Counter.TRANSACTIONS, 1);
      stats.add(Counter.TRANSACTION_TIME, now - transactionStart);
      transactionStart = requestStart;
    }
  }
}
