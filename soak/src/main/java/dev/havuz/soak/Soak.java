package dev.havuz.soak;

import dev.havuz.testkit.process.Teardown;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What {@code soak/run} runs. */
@Command(
    name = "soak/run",
    description =
        "Runs a bank of many tenants through Havuz under faults, on Linux. Fails on a wrong row, a"
            + " lost or doubled commit, a hang, or growth in memory or descriptors.",
    sortOptions = false)
public final class Soak implements Callable<Integer> {
  private static final int SAMPLES = 20;

  @Option(names = "--seconds", paramLabel = "N", description = "Of load (${DEFAULT-VALUE}).")
  int seconds = 1200;

  @Option(names = "--clients", paramLabel = "N", description = "At once (${DEFAULT-VALUE}).")
  int clients = 32;

  @Option(
      names = "--rate",
      paramLabel = "N",
      description = "Most operations a second, of all clients together (${DEFAULT-VALUE}).")
  int rate = 1000;

  @Option(names = "--seed", paramLabel = "N", description = "Picks operations and faults.")
  long seed = System.nanoTime();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Print this help, and exit.")
  boolean help;

  public static void main(String[] args) {
    System.exit(new CommandLine(new Soak()).execute(args));
  }

  @Override
  public Integer call() throws InterruptedException {
    if (seconds < 1 || clients < 1 || rate < 1) {
      System.err.println("soak/run: --seconds, --clients and --rate must be at least 1");
      return CommandLine.ExitCode.USAGE;
    }
    return Teardown.run("soak/run", this::run);
  }

  private void run(Teardown teardown) throws Exception {
    System.out.printf("%d clients for %d s, with --seed %d%n%n", clients, seconds, seed);
    Rig rig = new Rig(teardown, clients);
    Journal journal = new Journal(rig::scene);
    SplittableRandom random = new SplittableRandom(seed);
    Duration beat = Duration.ofSeconds(clients).dividedBy(rate);
    List<Teller> tellers =
        IntStream.range(0, clients)
            .mapToObj(id -> new Teller(rig, journal, random.split(), beat))
            .toList();
    List<Actor> actors = new ArrayList<>(tellers);
    actors.add(new Saboteur(rig, journal, random.split(), tellers));

    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<?>> running = new ArrayList<>();
    actors.forEach(actor -> running.add(threads.submit(() -> journal.follow(actor))));
    Gauges gauges = watch(rig, journal);
    journal.stop();
    for (Future<?> actor : running) {
      actor.get(2, TimeUnit.MINUTES);
    }
    // A cut network loses a cancel request too, so a few of these are no finding.
    rig.abandonedQueries().forEach(query -> journal.count("query left running: " + query));
    System.out.println("\n" + journal.summary());

    List<String> findings = new ArrayList<>(journal.findings());
    findings.addAll(Bank.audit(rig.postgres(), journal));
    findings.addAll(rig.complaints());
    findings.addAll(gauges.growth());
    if (!findings.isEmpty()) {
      throw new IllegalStateException("\n" + String.join("\n", findings));
    }
    System.out.println("Passed.");
  }

  private Gauges watch(Rig rig, Journal journal) throws IOException, InterruptedException {
    Gauges gauges = new Gauges(rig.process());
    Duration period = Duration.ofSeconds(seconds).dividedBy(SAMPLES);
    System.out.println("seconds  operations  resident MiB  descriptors  live heap KiB");
    for (int i = 1; i <= SAMPLES && !journal.awaitStop(period); i++) {
      // Weighing the heap collects it, which would flatter resident memory if it were done often.
      Gauges.Sample sample = gauges.sample(i == SAMPLES / 2 || i == SAMPLES);
      System.out.printf(
          Locale.ROOT,
          "%7d  %10d  %12.1f  %11d  %13s%n",
          period.multipliedBy(i).toSeconds(),
          journal.operations(),
          sample.residentKibibytes() / 1024.0,
          sample.descriptors(),
          sample.liveKibibytes().map(String::valueOf).orElse(""));
    }
    return gauges;
  }
}
