package dev.havuz.bench;

/** What is measured in a run. */
enum Metric {
  THROUGHPUT("transactions/s"),
  P50("p50, ms"),
  P99("p99, ms"),
  PACED_P99("p99 at equal load, ms"),
  ON_REPLICAS("on replicas, %"),
  CPU("CPU, us/transaction"),
  MEMORY("memory, MiB");

  private final String label;

  Metric(String label) {
    this.label = label;
  }

  String label() {
    return label;
  }
}
