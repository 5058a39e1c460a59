package dev.havuz.bench;

import java.util.List;

/** The latencies in pgbench's log of single transactions. */
final class Latencies {
  /** Enough for a steady p99, and too few for the logging to slow pgbench. */
  private static final double SAMPLES_PER_SECOND = 2000;

  private static final int LATENCY_FIELD = 2;

  private final long[] sortedMicros;

  Latencies(List<String> logLines) {
    if (logLines.isEmpty()) {
      throw new IllegalStateException("pgbench logged no transaction; try more --seconds");
    }
    sortedMicros =
        logLines.stream()
            .mapToLong(line -> Long.parseLong(line.split(" ", -1)[LATENCY_FIELD]))
            .sorted()
            .toArray();
  }

  /** The share of transactions to log at this throughput. */
  static double samplingRate(double transactionsPerSecond) {
    return Math.min(1, SAMPLES_PER_SECOND / transactionsPerSecond);
  }

  /** By nearest rank, so the answer is a latency that did occur. */
  double percentileMillis(int percent) {
    int rank = (int) Math.ceil(sortedMicros.length * (double) percent / 100);
    return sortedMicros[rank - 1] / 1000.0;
  }
}
