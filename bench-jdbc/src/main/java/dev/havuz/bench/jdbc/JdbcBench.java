package dev.havuz.bench.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.havuz.bench.jdbc.Row.Server;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.process.ThrowawayMariaDb;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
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
  private int warmUp = 3000;

  @Option(names = "--time", paramLabel = "MS", description = "Default: ${DEFAULT-VALUE}.")
  private int time = 2000;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "How often the pools take turns; medians are shown. Default: ${DEFAULT-VALUE}.")
  private int rounds = 3;

  @Option(names = "--pools", split = ",", description = "Some of ${COMPLETION-CANDIDATES}.")
  private Set<Contender> pools = EnumSet.allOf(Contender.class);

  @Option(names = "--help", usageHelp = true, description = "Shows this.")
  boolean help;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new JdbcBench()).execute(arguments));
  }

  @Override
  public Integer call() throws RunnerException, SQLException {
    List<Row> chosen =
        Row.all().stream().filter(row -> rows.matcher(row.name()).matches()).toList();
    if (chosen.isEmpty()) {
      System.err.println("No such row. There are " + Row.all().stream().map(Row::name).toList());
      return 2;
    }
    if (rounds < 1) {
      System.err.println("--rounds must be at least 1");
      return 2;
    }
    for (Server server : Server.values()) {
      List<Row> its = chosen.stream().filter(row -> row.server() == server).toList();
      if (!its.isEmpty()) {
        runOn(server, its);
      }
    }
    return 0;
  }

  private void runOn(Server server, List<Row> its) throws RunnerException, SQLException {
    if (server == Server.STUB) {
      compare(its, StubDriver.URL);
    } else if (server == Server.PG) {
      try (ThrowawayPostgres postgres = startServer()) {
        compare(its, "jdbc:postgresql://127.0.0.1:" + postgres.port() + "/postgres?user=postgres");
      }
    } else if (ThrowawayMariaDb.isInstalled()) {
      try (ThrowawayMariaDb mariaDb = ThrowawayMariaDb.start()) {
        String url =
            "jdbc:mariadb://127.0.0.1:%d/bench?user=root&sslMode=DISABLED&createDatabaseIfNotExist=true"
                .formatted(mariaDb.port());
        try (Connection connection = DriverManager.getConnection(url);
            Statement statement = connection.createStatement()) {
          statement.execute(
              "CREATE TABLE accounts (id int PRIMARY KEY, balance int)"
                  + " SELECT seq AS id, seq AS balance FROM seq_1_to_"
                  + ACCOUNTS);
        }
        compare(its, url);
      }
    } else {
      System.err.println("Skipping MariaDB, which is not installed");
    }
  }

  private static ThrowawayPostgres startServer() {
    ThrowawayPostgres postgres = ThrowawayPostgres.start();
    postgres.execute(
        "CREATE TABLE accounts (id int PRIMARY KEY, balance int);"
            + " INSERT INTO accounts SELECT i, i FROM generate_series(1, %d) i; ANALYZE accounts"
                .formatted(ACCOUNTS));
    return postgres;
  }

  private void compare(List<Row> its, String url) throws RunnerException {
    for (Row row : its) {
      Map<Contender, List<Result<?>>> results = new EnumMap<>(Contender.class);
      for (int round = 0; round < rounds; round++) {
        for (Contender contender : pools) {
          if (row.takes(contender)) {
            results
                .computeIfAbsent(contender, key -> new ArrayList<>())
                .add(measure(row, contender, url));
          }
        }
      }
      results.keySet().forEach(contender -> print(row, contender, results));
    }
  }

  private static void print(Row row, Contender contender, Map<Contender, List<Result<?>>> all) {
    List<Result<?>> results = requireNonNull(all.get(contender));
    System.out.printf(Locale.ROOT, "%-24s %-9s", row.name(), contender);
    if (row.latency()) {
      for (String name : List.of("50", "99", "99.9", "100")) {
        double percentile = Double.parseDouble(name);
        double micros = median(results, each -> each.getStatistics().getPercentile(percentile));
        System.out.printf(Locale.ROOT, " p%s %,10.1f us", name, micros);
      }
      System.out.println();
      return;
    }
    double rate = median(results, Result::getScore);
    double hikari = median(all.getOrDefault(Contender.HIKARI, results), Result::getScore);
    List<Long> each = results.stream().map(result -> Math.round(result.getScore())).toList();
    System.out.printf(Locale.ROOT, " %,13.0f /s %6.2fx  %s%n", rate, rate / hikari, each);
  }

  private static double median(List<Result<?>> results, ToDoubleFunction<Result<?>> figure) {
    double[] sorted = results.stream().mapToDouble(figure).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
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
                .param("virtualThreads", String.valueOf(row.virtualThreads()))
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
