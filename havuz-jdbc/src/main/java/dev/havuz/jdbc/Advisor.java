package dev.havuz.jdbc;

import dev.havuz.pool.Sizing;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what the last minute tells of a pool's size. The first lasting queue is also logged. */
final class Advisor {
  static final int LOOKS = 60;
  static final long PERIOD_MILLIS = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);

  /** {@code slow} of the {@code lent} connections had been out for long. */
  record Look(int open, int lent, long waitNanos, int slow) implements Sizing.Look {
    static Look at(Backends backends) {
      List<ConnectionHandle> loans = backends.loans();
      long slowSince = System.nanoTime() - Sizing.SLOW.toNanos();
      return new Look(
          backends.count(),
          loans.size(),
          backends.pool.status().longestWait().toNanos(),
          (int) loans.stream().filter(loan -> loan.lentAt - slowSince < 0).count());
    }
  }

  private final HavuzConfig config;
  private final Deque<Look> looks = new ArrayDeque<>();
  private volatile String advice = "";
  private boolean warned;

  Advisor(HavuzConfig config) {
    this.config = config;
  }

  String advice() {
    return advice;
  }

  /** For one thread. It waits for a whole minute, since a start tells nothing. */
  void add(Look look) {
    looks.addLast(look);
    if (looks.size() < LOOKS) {
      return;
    }
    Sizing<Look> sizing = new Sizing<>(List.copyOf(looks), config.capacity());
    looks.removeFirst();
    advice = sizing.isQueueing() ? ofQueue(sizing) : ofSpares(sizing);
    if (sizing.isQueueing() && !warned) {
      warned = true;
      LOG.warn("{}: {}", config.getPoolName(), advice);
    }
  }

  private static String ofQueue(Sizing<Look> sizing) {
    String queue =
        String.format(
            Locale.ROOT,
            "Threads waited %.0f%% of the time, for up to %d ms. ",
            100 * sizing.queueShare(),
            sizing.longestWait().toMillis());
    if (sizing.matters(Look::slow)) {
      return queue
          + String.format(
              Locale.ROOT,
              "On average %.1f of %d connections were in loans of over %d ms. Shorten those before"
                  + " making the pool larger; leakDetectionThreshold shows whose they are.",
              sizing.mean(Look::slow),
              sizing.size(),
              Sizing.SLOW.toMillis());
    }
    return queue
        + "The loans were short. If the server has CPU and I/O to spare, raise maximumPoolSize a"
        + " little at a time. If not, the queue is protecting it.";
  }

  private static String ofSpares(Sizing<Look> sizing) {
    OptionalInt smaller = sizing.smallerSize();
    return smaller.isEmpty()
        ? ""
        : String.format(
            Locale.ROOT,
            "%d connections stayed open, no more than %d were seen in use, and nobody waited."
                + " A minimumIdle of %d would leave room for twice that.",
            sizing.fewestOpen(),
            sizing.max(Look::lent),
            smaller.getAsInt());
  }
}
