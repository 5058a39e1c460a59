package dev.havuz.bench;

import dev.havuz.testkit.process.Teardown;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** What {@code bench/run} runs. Each row is printed as soon as it is measured. */
public final class Bench {
  private static final int BAD_USAGE = 2;
  private static final int MAX_WARMUP_RUNS = 12;

  private final Options options;
  private final Rig rig;
  private final Pgbench pgbench;

  private Bench(Options options, Teardown teardown) throws Exception {
    this.options = options;
    rig = new Rig(options, teardown);
    pgbench = new Pgbench(rig, teardown);
  }

  public static void main(String[] args) throws InterruptedException {
    Options options = new Options();
    CommandLine commandLine = new CommandLine(options);
    Optional<String> fault = parse(commandLine, args).or(options::fault);
    if (options.help) {
      commandLine.usage(System.out);
    } else if (fault.isPresent()) {
      System.err.println("bench/run: " + fault.get());
      System.exit(BAD_USAGE);
    } else if (options.tenants) {
      System.exit(Teardown.run("bench/run", teardown -> new TenantBench(options, teardown).run()));
    } else if (options.list) {
      options.workloads().forEach(row -> System.out.println(row.name()));
    } else {
      System.exit(Teardown.run("bench/run", teardown -> new Bench(options, teardown).run()));
    }
  }

  private static Optional<String> parse(CommandLine commandLine, String[] args) {
    try {
      commandLine.parseArgs(args);
      return Optional.empty();
    } catch (ParameterException e) {
      return Optional.of(e.getMessage() + "; see --help");
    }
  }

  private void run() throws Exception {
    pgbench.createTables(rig.direct());
    Table table = new Table(rig.targets().stream().map(Target::name).toList());
    System.out.print(Preamble.of(options, rig) + "\n" + table.header());
    Map<String, Spread> ratios = new LinkedHashMap<>();
    for (Workload row : options.workloads()) {
      Results results = measure(row);
      System.out.print(table.row(row.name(), results));
      results
          .ratio("Havuz", "PgBouncer", Metric.THROUGHPUT)
          .ifPresent(ratio -> ratios.put(row.name(), ratio));
    }
    if (options.chart != null) {
      Files.writeString(
          options.chart, Chart.of("Throughput of Havuz, divided by PgBouncer's", ratios));
    }
  }

  private Results measure(Workload row) throws Exception {
    rig.setUp(row.setupSql());
    // One rate for all, so that logging costs each of them the same for a transaction.
    List<Target> targets = rig.targetsFor(row);
    double slowest = warmUp(targets, row);
    double samplingRate = Latencies.samplingRate(slowest);
    Results results = new Results();
    for (Target target : Schedule.of(targets, options.rounds)) {
      results.add(target.name(), runOnce(target, row, options.seconds, samplingRate));
    }
    if (options.paced) {
      Workload paced = row.pacedAt(slowest / 2);
      warmUp(targets, paced);
      for (Target target : Schedule.of(targets, options.rounds)) {
        Map<Metric, Double> run = runOnce(target, paced, options.seconds, samplingRate);
        results.add(
            target.name(), Map.of(Metric.PACED_P99, Objects.requireNonNull(run.get(Metric.P99))));
      }
    }
    return results;
  }

  /** Returns the throughput of the slowest target. */
  private double warmUp(List<Target> targets, Workload row) throws Exception {
    double slowest = Double.MAX_VALUE;
    for (Target target : targets) {
      slowest = Math.min(slowest, warmUp(target, row));
    }
    return slowest;
  }

  /** Goes on while a JVM compiles, which would take one of the cores from the work. */
  private double warmUp(Target target, Workload row) throws Exception {
    for (int runs = 1; ; runs++) {
      Compilation compilation =
          target.pooler().isEmpty() ? null : new Compilation(target.pooler().get());
      Map<Metric, Double> run = runOnce(target, row, options.warmupSeconds(), 1);
      if (compilation == null || compilation.isOver() || runs == MAX_WARMUP_RUNS) {
        return Objects.requireNonNull(run.get(Metric.THROUGHPUT));
      }
    }
  }

  private Map<Metric, Double> runOnce(Target target, Workload row, int seconds, double samplingRate)
      throws Exception {
    try {
      return pgbench.measure(target, row, seconds, samplingRate);
    } catch (IllegalStateException e) {
      throw new IllegalStateException(
          row.name() + " against " + target.name() + ": " + e.getMessage(), e);
    }
  }
}
