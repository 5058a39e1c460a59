package dev.havuz.compat;

import dev.havuz.testkit.Folders;
import dev.havuz.testkit.process.Teardown;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The installed applications. They are built from copies, so that the checkout stays clean and
 * another checkout can use the same cache.
 */
record Cache(Path root, Teardown teardown) {
  private static final Duration INSTALL_LIMIT = Duration.ofMinutes(30);

  Path folder(Toolchain toolchain) {
    return root.resolve(toolchain.folder()).resolve("src");
  }

  /** Installs unless nothing has changed. Returns the installer's output if it fails. */
  Optional<String> install(Toolchain toolchain) throws Exception {
    Path source = Toolchain.apps().resolve(toolchain.folder());
    Path copy = folder(toolchain);
    Path stamp = copy.resolveSibling("installed.txt");
    List<Path> files = filesIn(source);
    String recipe = toolchain.install + "\n" + files + "\n";
    if (Files.exists(stamp)
        && Files.readString(stamp).equals(recipe)
        && same(files, source, copy)) {
      return Optional.empty();
    }

    System.err.println("compat/run: installing in " + copy.getParent());
    Files.deleteIfExists(stamp);
    Folders.delete(copy);
    for (Path file : files) {
      Files.createDirectories(copy.resolve(file).getParent());
      Files.copy(source.resolve(file), copy.resolve(file));
    }
    Path log = copy.resolveSibling("install.log");
    Job job = teardown.open(() -> new Job(toolchain.install, "", copy, Map.of(), log));
    Optional<String> fault = job.await(Instant.now().plus(INSTALL_LIMIT));
    if (fault.isPresent()) {
      return Optional.of(job.output() + toolchain.install + ": " + fault.get());
    }
    Files.writeString(stamp, recipe);
    return Optional.empty();
  }

  private static List<Path> filesIn(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.filter(Files::isRegularFile).map(folder::relativize).sorted().toList();
    }
  }

  private static boolean same(List<Path> files, Path source, Path copy) throws IOException {
    for (Path file : files) {
      Path copied = copy.resolve(file);
      if (!Files.exists(copied) || Files.mismatch(source.resolve(file), copied) >= 0) {
        return false;
      }
    }
    return true;
  }
}
