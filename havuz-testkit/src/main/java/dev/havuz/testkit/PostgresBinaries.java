package dev.havuz.testkit;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** Finds the folder that holds PostgreSQL's programs. */
final class PostgresBinaries {
  static final String VARIABLE = "HAVUZ_PG_BIN";
  static final String EMBEDDED = "embedded";

  private PostgresBinaries() {}

  /**
   * Returns the chosen folder, else the installed one, else that of the embedded binaries, which
   * are unpacked into {@code scratch}.
   */
  static Path locate(@Nullable String choice, Path scratch) throws IOException {
    if (choice == null || choice.isEmpty()) {
      Optional<Path> installed = installed();
      return installed.isPresent() ? installed.get() : unpack(scratch);
    }
    if (choice.equals(EMBEDDED)) {
      return unpack(scratch);
    }
    Path folder = Path.of(choice).toAbsolutePath();
    if (!holdsServer(folder)) {
      throw new IllegalArgumentException(
          "%s lacks initdb, pg_ctl or postgres; set %s to PostgreSQL's bin folder or to \"%s\""
              .formatted(folder, VARIABLE, EMBEDDED));
    }
    return folder;
  }

  private static Optional<Path> installed() throws IOException {
    List<Path> candidates = new ArrayList<>();
    Optional<Path> initdb = onPath("initdb");
    if (initdb.isPresent()) {
      // The other programs are beside the link's target, not always beside the link.
      candidates.add(initdb.get().toRealPath().resolveSibling(""));
    }
    onPath("pg_config").flatMap(PostgresBinaries::bindir).ifPresent(candidates::add);
    candidates.addAll(newestFirst(Path.of("/usr/lib/postgresql"), ""));
    candidates.addAll(newestFirst(Path.of("/usr"), "pgsql-"));
    return candidates.stream().filter(PostgresBinaries::holdsServer).findFirst();
  }

  private static Optional<Path> onPath(String program) {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .findFirst();
  }

  private static Optional<Path> bindir(Path pgConfig) {
    try {
      return Optional.of(Path.of(Command.run(List.of(pgConfig.toString(), "--bindir")).strip()));
    } catch (IllegalStateException e) {
      // Debian's pg_config is a wrapper that fails until a development package is installed.
      return Optional.empty();
    }
  }

  private static List<Path> newestFirst(Path parent, String prefix) throws IOException {
    if (!Files.isDirectory(parent)) {
      return List.of();
    }
    try (Stream<Path> children = Files.list(parent)) {
      return children
          .filter(child -> String.valueOf(child.getFileName()).matches(prefix + "\\d\\d"))
          .sorted(Comparator.reverseOrder())
          .map(child -> child.resolve("bin"))
          .toList();
    }
  }

  private static boolean holdsServer(Path folder) {
    return Stream.of("initdb", "pg_ctl", "postgres")
        .allMatch(program -> Files.isExecutable(folder.resolve(program)));
  }

  private static Path unpack(Path scratch) throws IOException {
    String system = System.getProperty("os.name").startsWith("Mac") ? "darwin" : "linux";
    String arch = System.getProperty("os.arch").equals("aarch64") ? "arm_64" : "x86_64";
    String resource = "/postgres-" + system + "-" + arch + ".txz";
    try (InputStream archive = PostgresBinaries.class.getResourceAsStream(resource)) {
      if (archive == null) {
        throw new IllegalStateException(
            "no embedded PostgreSQL for this platform; install one, or set " + VARIABLE);
      }
      Files.createDirectories(scratch);
      // Decompressed here because tar needs the xz program for it, which small images lack.
      Command.run(
          new ProcessBuilder("tar", "-xof", "-", "-C", scratch.toString()),
          new XZInputStream(archive));
    }
    return scratch.resolve("bin");
  }
}
