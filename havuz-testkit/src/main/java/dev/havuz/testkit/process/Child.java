package dev.havuz.testkit.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.havuz.testkit.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A running program whose output goes to a file. Closing it ends the program. */
public final class Child implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final Process process;
  private final Path log;

  public Child(ProcessBuilder command, Path log) throws IOException {
    this.log = log;
    process = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    process.getOutputStream().close();
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  public long residentKibibytes() throws IOException {
    String pid = Long.toString(process.pid());
    Path status = Path.of("/proc", pid, "status");
    String figure =
        Files.exists(status)
            ? Files.readString(status).replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")
            : Command.run(List.of("ps", "-o", "rss=", "-p", pid));
    return Long.parseLong(figure.strip());
  }

  /** Needs Linux. */
  public long openDescriptors() throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc", Long.toString(process.pid()), "fd"))) {
      return open.count();
    }
  }

  public String output() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8);
  }

  /** Returns whether the program has ended by the time that the wait is over. */
  public boolean awaitEnd(Duration wait) {
    return process
        .onExit()
        .thenApply(ended -> true)
        .completeOnTimeout(false, wait.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  public int exitStatus() {
    return process.exitValue();
  }

  /** A pooler waits for its clients after one TERM, and exits at the second. */
  @Override
  public void close() {
    for (int signals = 0; signals < 2 && process.isAlive(); signals++) {
      process.destroy();
      awaitEnd(PATIENCE);
    }
    process.destroyForcibly();
    awaitEnd(PATIENCE);
  }
}
