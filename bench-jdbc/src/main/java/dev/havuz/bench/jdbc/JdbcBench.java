package dev.havuz.bench.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.havuz.testkit.ThrowawayPostgres;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.Statistics;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs each row for each pool in a JVM of its own, and prints the figures. */
@CommandLine.Command(
    name = "bench/run-jdbc",
    description = "Measures havuz-jdbc beside HikariCP and Agroal. Virtual threads need Java 21.")
public final class JdbcBench implements Callable<Integer> {
  static final int ACCOUNTS = 10_000;

  @Parameters(
      arity = "0..1",
      paramLabel = "ROWS",
      description = "A pattern for the rows' names, such as 'stub/.*' or 'pg/request/64/latency'.")
  private Pattern rows = Pattern.compile(".*");

  @Option(names = "--warm-up", paramLabel = "MS", description = "Default: ${DEFAULT-VALUE}.")
  private int warmUp = 5000;

  @Option(names = "--time", paramLabel = "MS", description = "Default: ${DEFAULT-VALUE}.")
  private int time = 5000;

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new JdbcBench()).execute(arguments));
  }

  @Override
  public Integer call() throws RunnerException {
    List<Row> chosen =
        Row.all().stream().filter(row -> rows.matcher(row.name()).matches()).toList();
    if (chosen.isEmpty()) {
      System.err.println("No such row. There are " + Row.all().stream().map(Row::name).toList());
      return 2;
    }
    try (ThrowawayPostgres postgres = chosen.stream().allMatch(Row::stub) ? null : startServer()) {
      for (Row row : chosen) {
        String url =
            row.stub()
                ? StubDriver.URL
                : "jdbc:postgresql://127.0.0.1:%d/postgres?user=postgres"
                    .formatted(requireNonNull(postgres).port());
        compare(row, url);
      }
    }
    return 0;
  }

  private static ThrowawayPostgres startServer() {
    ThrowawayPostgres postgres = ThrowawayPostgres.start();
    postgres.execute(
        "CREATE TABLE accounts (id int PRIMARY KEY, balance int);"
            + " INSERT INTO accounts SELECT i, i FROM generate_series(1, %d) i; ANALYZE accounts"
                .formatted(ACCOUNTS));
    return postgres;
  }

  private void compare(Row row, String url) throws RunnerException {
    double hikari = 0;
    for (Contender contender : row.contenders()) {
      Result<?> result = measure(row, contender, url);
      System.out.printf(Locale.ROOT, "%-22s %-9s", row.name(), contender);
      if (row.latency()) {
        Statistics micros = result.getStatistics();
        for (String percentile : List.of("50", "99", "99.9", "100")) {
          double value = micros.getPercentile(Double.parseDouble(percentile));
          System.out.printf(Locale.ROOT, " p%s %,9.0f us", percentile, value);
        }
        System.out.println();
      } else {
        hikari = contender == Contender.HIKARI ? result.getScore() : hikari;
        System.out.printf(
            Locale.ROOT, " %,13.0f /s %6.2fx%n", result.getScore(), result.getScore() / hikari);
      }
    }
  }

  /** Instead of this JVM's own, which turn the optimising compiler off. */
  private static String[] jvmArguments() {
    String unsafe =
        Runtime.version().feature() >= 23 ? " --sun-misc-unsafe-memory-access=allow" : "";
    return ("-Xms512m -Xmx512m -XX:+UseParallelGC -Dslf4j.internal.verbosity=ERROR" + unsafe)
        .split(" ", -1);
  }

  private Result<?> measure(Row row, Contender contender, String url) throws RunnerException {
    return new Runner(
            new OptionsBuilder()
                .include("Cycles\\." + row.method() + "$")
                .param("contender", contender.name())
                .param("url", url)
                .param("size", String.valueOf(row.poolSize()))
                .param("repeats", String.valueOf(row.repeats()))
                .threads(Math.max(1, row.threads()))
                .operationsPerInvocation(row.cyclesPerCall())
                .mode(row.latency() ? Mode.SampleTime : Mode.Throughput)
                .timeUnit(row.latency() ? TimeUnit.MICROSECONDS : SECONDS)
                .warmupIterations(1)
                .warmupTime(TimeValue.milliseconds(warmUp))
                .measurementIterations(1)
                .measurementTime(TimeValue.milliseconds(time))
                .forks(1)
                .jvmArgs(jvmArguments())
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build())
        .runSingle()
        .getPrimaryResult();
  }
}
