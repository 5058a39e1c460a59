package dev.havuz.compat;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.havuz.testkit.process.Teardown;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/**
 * What {@code compat/run} runs. An application finds the shared database in libpq's environment
 * variables and its own in {@code OWN_DATABASE}. It prints {@code version: ...} first, and {@code
 * done} last: a program can also exit with 0 because it has nothing left to wait for.
 */
public final class Compat {
  private static final int BAD_USAGE = 2;
  private static final Pattern VERSION = Pattern.compile("^version: (.+)$", Pattern.MULTILINE);

  private final Options options;
  private final Teardown teardown;
  private final Cache cache;
  private final Map<Client, Result> results = new EnumMap<>(Client.class);

  private Compat(Options options, Teardown teardown) {
    this.options = options;
    this.teardown = teardown;
    cache = new Cache(options.cache(), teardown);
  }

  public static void main(String[] args) throws InterruptedException {
    Options options = new Options();
    CommandLine commandLine = new CommandLine(options);
    try {
      commandLine.parseArgs(args);
      options.fault().ifPresent(Compat::refuse);
    } catch (ParameterException e) {
      refuse(String.valueOf(e.getMessage()));
    }
    if (options.help) {
      commandLine.usage(System.out);
    } else {
      System.exit(Teardown.run("compat/run", teardown -> new Compat(options, teardown).run()));
    }
  }

  private static void refuse(String fault) {
    System.err.println("compat/run: " + fault + "; see --help");
    System.exit(BAD_USAGE);
  }

  private void run() throws Exception {
    if (options.logs != null) {
      Files.createDirectories(options.logs);
    }
    List<Client> ready = install();
    Path folder = teardown.temporaryFolder("havuz-compat");
    Rig rig = new Rig(options, ready, teardown, folder);
    Bystander bystander = new Bystander(rig.client().timeout(Duration.ofSeconds(options.seconds)));
    runAll(ready, rig, folder);
    List<Result> rows = new ArrayList<>(results.values());
    rows.add(bystander.stop());
    if (options.logs != null) {
      rig.keepLogs(options.logs);
    }
    report(rig.describe(), rows);
    rig.inertReads().ifPresent(share -> System.out.println("\n" + share));
  }

  /** Returns the clients that can run, and records why the others cannot. */
  private List<Client> install() throws Exception {
    List<Client> ready = new ArrayList<>();
    Map<Toolchain, List<Client>> groups =
        options.clients().stream().collect(groupingBy(c -> c.toolchain, TreeMap::new, toList()));
    for (Map.Entry<Toolchain, List<Client>> group : groups.entrySet()) {
      Toolchain toolchain = group.getKey();
      List<Client> clients = group.getValue();
      List<String> missing = toolchain.missing();
      if (missing.isEmpty()) {
        cache
            .install(toolchain)
            .ifPresentOrElse(
                output -> skip(clients, true, "could not install", output),
                () -> ready.addAll(clients));
      } else {
        skip(clients, !options.named.isEmpty(), "missing " + String.join(", ", missing), "");
      }
    }
    return ready;
  }

  private void skip(List<Client> clients, boolean failed, String summary, String output) {
    for (Client client : clients) {
      results.put(
          client, new Result(client.toString(), Result.NO_VERSION, failed, summary, output));
    }
  }

  private void runAll(List<Client> clients, Rig rig, Path folder) throws Exception {
    Map<Client, Job> jobs = new EnumMap<>(Client.class);
    for (Client client : clients) {
      jobs.put(client, teardown.open(() -> start(client, rig, folder)));
    }
    Instant deadline = Instant.now().plusSeconds(options.seconds);
    for (Map.Entry<Client, Job> job : jobs.entrySet()) {
      results.put(job.getKey(), finish(job.getKey(), job.getValue(), deadline));
    }
  }

  private Job start(Client client, Rig rig, Path folder) throws IOException {
    return new Job(
        "exec " + client.toolchain.start,
        client.toString(),
        cache.folder(client.toolchain),
        rig.environment(client),
        folder.resolve(client + ".log"));
  }

  private static Result finish(Client client, Job job, Instant deadline) throws IOException {
    Optional<String> fault = job.await(deadline);
    String output = job.output();
    if (fault.isEmpty() && output.lines().noneMatch("done"::equals)) {
      fault = Optional.of("ended early");
    }
    Matcher stated = VERSION.matcher(output);
    String version = stated.find() ? stated.group(1) : Result.NO_VERSION;
    return new Result(
        client.toString(), version, fault.isPresent(), fault.orElse("passed"), output);
  }

  private static void report(String title, List<Result> rows) {
    List<Result> failures = rows.stream().filter(Result::failed).toList();
    for (Result failure : failures) {
      if (!failure.output().isBlank()) {
        System.err.println("==== " + failure.name() + "\n" + failure.output().strip() + "\n");
      }
    }
    System.out.print(title + "\n\n" + Result.HEADER);
    rows.forEach(row -> System.out.print(row.row()));
    if (!failures.isEmpty()) {
      throw new IllegalStateException(
          String.join(", ", failures.stream().map(Result::name).toList()));
    }
  }
}
