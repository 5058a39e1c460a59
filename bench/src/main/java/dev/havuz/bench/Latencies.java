package dev.havuz.bench;

import java.util.List;
import java.util.stream.LongStream;

/** The latencies of single transactions, such as those in pgbench's log. */
final class Latencies {
  /** Enough for a steady p99, and too few for the logging to slow pgbench. */
  private static final double SAMPLES_PER_SECOND = 2000;

  private static final int LATENCY_FIELD = 2;

  private final long[] sortedMicros;

  Latencies(List<String> logLines) {
    this(logLines.stream().mapToLong(line -> Long.parseLong(line.split(" ", -1)[LATENCY_FIELD])));
    if (logLines.isEmpty()) {
      throw new IllegalStateException("pgbench logged no transaction; try more --seconds");
    }
  }

  Latencies(LongStream micros) {
    sortedMicros = micros.sorted().toArray();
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
