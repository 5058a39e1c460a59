package dev.havuz.testkit.process;

import dev.havuz.testkit.Command;
import dev.havuz.testkit.Folders;
import dev.havuz.testkit.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An installed MariaDB, run in a temporary folder on a free loopback port. Anybody may log in as
 * root with no password. Closing it, or the end of the JVM, stops it and removes the folder.
 */
public final class ThrowawayMariaDb implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final Path home = Folders.temporary("havuz-mariadb");
  private final Thread shutdownHook = new Thread(this::destroy, "throwaway-mariadb-cleanup");
  private @Nullable Child server;
  private volatile int port;

  private ThrowawayMariaDb() {}

  public static boolean isInstalled() {
    return Stream.of("mariadbd", "mariadb-install-db", "my_print_defaults")
        .allMatch(program -> find(program).isPresent());
  }

  public static ThrowawayMariaDb start() {
    ThrowawayMariaDb mariaDb = new ThrowawayMariaDb();
    Runtime.getRuntime().addShutdownHook(mariaDb.shutdownHook);
    try {
      mariaDb.create();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return mariaDb;
  }

  public int port() {
    return port;
  }

  /** Stops the server, and starts it on the same port with the same data. */
  public synchronized void restart() throws IOException {
    stop();
    launch();
  }

  @Override
  public void close() {
    destroy();
    Runtime.getRuntime().removeShutdownHook(shutdownHook);
  }

  private synchronized void create() throws IOException {
    Command.run(
        command(
            "mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db"));
    port = Ports.free();
    launch();
  }

  private void launch() throws IOException {
    List<String> command =
        command(
            "mariadbd",
            "--user=" + System.getProperty("user.name"),
            "--bind-address=127.0.0.1",
            "--port=" + port,
            "--socket=" + home.resolve("socket"),
            "--innodb-flush-log-at-trx-commit=0");
    Child child = new Child(new ProcessBuilder(command), home.resolve("log"));
    server = child;
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!child.output().contains("ready for connections")) {
      if (child.awaitEnd(Duration.ofMillis(20)) || System.nanoTime() - deadline > 0) {
        child.close();
        throw new IllegalStateException("MariaDB did not start:\n" + child.output());
      }
    }
  }

  private List<String> command(String program, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(find(program).orElseThrow().toString());
    command.add("--no-defaults");
    command.add("--datadir=" + home.resolve("data"));
    command.add("--innodb-log-file-size=8M");
    command.addAll(List.of(arguments));
    return command;
  }

  private void stop() {
    if (server != null) {
      server.close();
    }
  }

  private synchronized void destroy() {
    stop();
    Folders.delete(home);
  }

  /** The server is in sbin, which is seldom on a user's path. */
  private static Optional<Path> find(String program) {
    return Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1))
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .findFirst();
  }
}
