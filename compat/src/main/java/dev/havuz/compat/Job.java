package dev.havuz.compat;

import dev.havuz.testkit.process.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A running shell command. Closing it ends whatever it has started, too. */
final class Job implements AutoCloseable {
  /** Even the news that a program ended long ago takes a moment to arrive. */
  private static final Duration GRACE = Duration.ofMillis(500);

  private final Child child;

  Job(String command, String argument, Path folder, Map<String, String> environment, Path log)
      throws IOException {
    ProcessBuilder shell = new ProcessBuilder("sh", "-c", command, "sh", argument);
    // The caller's own variables must not steer a client at another server, or change its defaults.
    shell.environment().keySet().removeIf(name -> name.startsWith("PG"));
    shell.environment().remove("DATABASE_URL");
    shell.environment().putAll(environment);
    child = new Child(shell.directory(folder.toFile()), log);
  }

  /** Waits for the end, and says what went wrong, if anything did. */
  Optional<String> await(Instant deadline) {
    Duration left = Duration.between(Instant.now(), deadline);
    if (!child.awaitEnd(left.compareTo(GRACE) > 0 ? left : GRACE)) {
      close();
      return Optional.of("out of time");
    }
    int status = child.exitStatus();
    return status == 0 ? Optional.empty() : Optional.of("exit status " + status);
  }

  String output() throws IOException {
    return child.output();
  }

  @Override
  public void close() {
    child.handle().descendants().forEach(ProcessHandle::destroyForcibly);
    child.close();
  }
}
