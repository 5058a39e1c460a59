package dev.havuz.jdbc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import dev.havuz.pool.LeakDetector;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells who holds a pool's connections: when none can be had, and when one seems leaked. */
final class Holders implements LeakDetector.Listener<ConnectionHandle> {
  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);
  private static final int MOST_NAMED = 10;

  private final String pool;

  Holders(String pool) {
    this.pool = pool;
  }

  /** The cause is the last failure to connect, and the longest loan's origin is suppressed. */
  static SQLException explain(String what, Backends backends, int waiting, long now) {
    List<ConnectionHandle> loans = backends.loans();
    loans.sort(Comparator.comparingLong(loan -> loan.lentAt - now));
    int total = Math.max(loans.size(), backends.count());
    StringBuilder message = new StringBuilder(what);
    message.append(" (total=").append(total).append(", active=").append(loans.size());
    message.append(", idle=").append(total - loans.size());
    message.append(", waiting=").append(waiting).append(')');
    if (!loans.isEmpty()) {
      String more = loans.size() > MOST_NAMED ? " and others" : "";
      message.append(
          loans.stream()
              .limit(MOST_NAMED)
              .map(loan -> name(loan) + " for " + NANOSECONDS.toMillis(now - loan.lentAt) + "ms")
              .collect(joining(", ", "; held by ", more)));
    }
    SQLException cause = backends.lastFailure();
    if (cause != null) {
      message.append("; the last attempt to connect failed: ").append(cause.getMessage());
    }
    SQLException failure =
        new SQLTransientConnectionException(
            message.toString(), cause == null ? null : cause.getSQLState(), cause);
    if (!loans.isEmpty() && loans.get(0).origin != null) {
      failure.addSuppressed(loans.get(0).origin);
    }
    return failure;
  }

  @Override
  public void leaked(ConnectionHandle loan, Duration held) {
    LOG.warn(
        "{}: a connection seems leaked, held by {} for {}ms",
        pool,
        name(loan),
        held.toMillis(),
        loan.origin);
  }

  @Override
  public void ended(ConnectionHandle loan) {
    LOG.info("{}: the connection that {} seemed to have leaked is back", pool, name(loan));
  }

  /** Virtual threads seldom have names. */
  private static String name(ConnectionHandle loan) {
    Thread thread = loan.borrower;
    String name = thread.getName().isEmpty() ? "#" + thread.getId() : thread.getName();
    return "thread " + name + (thread.isAlive() ? "" : " (ended)");
  }
}
