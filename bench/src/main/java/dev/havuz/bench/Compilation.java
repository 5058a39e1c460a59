package dev.havuz.bench;

import dev.havuz.testkit.process.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Tells whether a JVM has been compiling since this was made. It sees that only on Linux. */
final class Compilation {
  /** Below this share of a core, the compiler no longer shows in the figures. */
  private static final double NEGLIGIBLE = 0.01;

  private final Path threads;
  private final long startedAt = System.nanoTime();
  private final long nanosBefore;

  Compilation(Child process) throws IOException {
    threads = Path.of("/proc", Long.toString(process.handle().pid()), "task");
    nanosBefore = nanos();
  }

  boolean isOver() throws IOException {
    return nanos() - nanosBefore <= NEGLIGIBLE * (System.nanoTime() - startedAt);
  }

  private long nanos() throws IOException {
    long sum = 0;
    for (Path thread : threads()) {
      try {
        if (Files.readString(thread.resolve("comm")).contains("Compiler")) {
          sum += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", -1)[0]);
        }
      } catch (NoSuchFileException ended) {
        // The JVM ends the compiler threads that it can spare.
      }
    }
    return sum;
  }

  private List<Path> threads() throws IOException {
    if (!Files.isDirectory(threads)) {
      return List.of();
    }
    try (Stream<Path> all = Files.list(threads)) {
      return all.toList();
    }
  }
}
