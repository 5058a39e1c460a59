package dev.havuz.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a program to its end. */
public final class Command {
  private static final long TIMEOUT_SECONDS = 100;

  private Command() {}

  /** Returns what the program wrote to both streams, and throws with that text if it fails. */
  public static String run(List<String> command) {
    return run(new ProcessBuilder(command), InputStream.nullInputStream());
  }

  /** As {@link #run(List)}, feeding {@code input} to the program. */
  public static String run(ProcessBuilder command, InputStream input) {
    // The caller's own PGHOST, PGDATA and the like must not steer a program at another server.
    command.environment().keySet().removeIf(name -> name.startsWith("PG"));
    try {
      // A file, because a pipe would stay open for as long as a daemon that inherited it.
      Path output = Files.createTempFile("havuz-command", ".log");
      try {
        command.redirectErrorStream(true).redirectOutput(output.toFile());
        boolean succeeded = succeeds(command.start(), input);
        String text = new String(Files.readAllBytes(output), UTF_8);
        if (!succeeded) {
          throw new IllegalStateException(
              String.join(" ", command.command()) + " failed:\n" + text);
        }
        return text;
      } finally {
        Files.delete(output);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean succeeds(Process process, InputStream input) throws IOException {
    try {
      try (OutputStream stdin = process.getOutputStream()) {
        input.transferTo(stdin);
      }
      return process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS) && process.exitValue() == 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } finally {
      process.destroyForcibly();
    }
  }
}
