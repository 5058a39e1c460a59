package dev.havuz.bench;

import dev.havuz.testkit.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** What a process uses from now on: CPU time over all its threads, and resident memory. */
final class Usage {
  private final ProcessHandle process;
  private final Duration cpuBefore;
  private long peakKibibytes;

  Usage(ProcessHandle process) {
    this.process = process;
    cpuBefore = cpu(process);
  }

  /** Call it during the run: afterwards the clients' memory may have been given back. */
  void sampleMemory() throws IOException {
    peakKibibytes = Math.max(peakKibibytes, residentKibibytes());
  }

  Map<Metric, Double> figures(long transactions) {
    double cpuMicros = cpu(process).minus(cpuBefore).toNanos() / 1000.0;
    return Map.of(Metric.CPU, cpuMicros / transactions, Metric.MEMORY, peakKibibytes / 1024.0);
  }

  private static Duration cpu(ProcessHandle process) {
    return process
        .info()
        .totalCpuDuration()
        .orElseThrow(() -> new IllegalStateException("no CPU time for process " + process.pid()));
  }

  private long residentKibibytes() throws IOException {
    String pid = Long.toString(process.pid());
    Path status = Path.of("/proc", pid, "status");
    String figure =
        Files.exists(status)
            ? Files.readString(status).replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")
            : Command.run(List.of("ps", "-o", "rss=", "-p", pid));
    return Long.parseLong(figure.strip());
  }
}
