package dev.havuz.compat;

import dev.havuz.testkit.process.Checkout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. */
@Command(
    name = "compat/run",
    description = {
      "Installs real clients and runs the applications in compat/apps, all at once, through Havuz"
          + " in transaction mode with a pool of 2. Prints a table in Markdown.",
      "It exits with 1 if an installation or an application fails. A client whose toolchain is"
          + " missing is reported, and is a failure only if you named it."
    },
    footer = {
      "%nEnvironment:",
      "  HAVUZ_PG_BIN        the folder of the PostgreSQL programs to use",
      "  HAVUZ_COMPAT_CACHE  where clients are installed (compat/target/clients)"
    },
    sortOptions = false)
final class Options {
  @Parameters(paramLabel = "CLIENT", description = "Only these: ${COMPLETION-CANDIDATES}.")
  List<Client> named = new ArrayList<>();

  @Option(names = "--direct", description = "Use no pooler. Every application must pass so.")
  boolean direct;

  @Option(names = "--pgbouncer", paramLabel = "PATH", description = "Use this PgBouncer instead.")
  @Nullable Path pgbouncer;

  @Option(
      names = "--logs",
      paramLabel = "FOLDER",
      description = "Keep the pooler's log, and PostgreSQL's with every statement, there.")
  @Nullable Path logs;

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "The applications' time limit (${DEFAULT-VALUE}).")
  int seconds = 180;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Print this help, and exit.")
  boolean help;

  List<Client> clients() {
    return named.isEmpty() ? List.of(Client.values()) : named.stream().distinct().toList();
  }

  Path cache() {
    String folder = System.getenv("HAVUZ_COMPAT_CACHE");
    return folder == null || folder.isEmpty()
        ? Checkout.root().resolve("compat/target/clients")
        : Path.of(folder).toAbsolutePath();
  }

  Optional<String> fault() {
    if (seconds < 1) {
      return Optional.of("--seconds must be at least 1");
    }
    if (direct && pgbouncer != null) {
      return Optional.of("choose one of --direct and --pgbouncer");
    }
    if (pgbouncer != null && !(Files.isRegularFile(pgbouncer) && Files.isExecutable(pgbouncer))) {
      return Optional.of(pgbouncer + " is not a program");
    }
    return Optional.empty();
  }
}
