package dev.havuz.server.cli;

import dev.havuz.server.doctor.Sizing;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code havuz size}. */
@Command(
    name = "havuz size",
    description = {"", "Prints pool sizes to start from, with their arithmetic.", ""},
    sortOptions = false,
    abbreviateSynopsis = true,
    mixinStandardHelpOptions = true)
final class SizeCommand implements Callable<Integer> {
  @Option(
      names = "--cores",
      paramLabel = "N",
      required = true,
      description = "The database server's physical cores.")
  private int cores;

  @Option(
      names = "--disks",
      paramLabel = "N",
      description = "Disks that queries wait for; 0 if the data is all cached (1).")
  private int disks = 1;

  @Option(names = "--max-connections", paramLabel = "N", description = "The server's (100).")
  private int maxConnections = 100;

  @Option(names = "--instances", paramLabel = "N", description = "Application instances (1).")
  private int instances = 1;

  @Option(
      names = "--instance-pool",
      paramLabel = "N",
      description = "The connections that each opens: its pool's size, or its workers (10).")
  private int instancePool = 10;

  @Option(
      names = "--tenants",
      paramLabel = "N",
      description = "Tenants that have a database or a login of their own (1).")
  private int tenants = 1;

  @Option(names = "--poolers", paramLabel = "N", description = "Havuz processes (1).")
  private int poolers = 1;

  @Override
  public Integer call() {
    try {
      System.out.print(
          new Sizing(cores, disks, maxConnections, instances, instancePool, tenants, poolers)
              .config());
      return 0;
    } catch (IllegalArgumentException e) {
      System.err.println("havuz: " + e.getMessage());
      return 2;
    }
  }
}
