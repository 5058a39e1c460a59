package dev.havuz.server.launcher;

import dev.havuz.testkit.Command;
import dev.havuz.testkit.process.Checkout;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * An unbuilt checkout, in a path with a space, whose mvn only copies the real build. It tests when
 * the launcher builds, without running Maven inside Maven.
 */
final class Sandbox {
  private static final List<String> TOOLS =
      List.of(
          "cp", "dirname", "find", "ln", "mkdir", "ps", "readlink", "rm", "rmdir", "sed", "sleep");

  private final Path folder;
  final Path root;
  final Path launcher;

  record Outcome(int status, String out, String err) {}

  Sandbox(Path folder) throws IOException {
    this.folder = folder;
    root = Files.createDirectories(folder.resolve("my checkout"));
    launcher = root.resolve("bin/havuz");
    Command.run(List.of("cp", "-R", Checkout.root() + "/bin", root.toString()));
    Files.createDirectories(root.resolve("havuz-server/src/main"));
    Files.createFile(folder.resolve("builds"));
    script(
        "path/mvn",
        """
        echo chatter; echo build >> '%s/builds'; sleep 1
        mkdir -p havuz-server/target; built='%s/havuz-server/target'
        cp -R "$built/havuz-server.jar" "$built/lib" havuz-server/target
        """
            .formatted(folder, Checkout.root()));
    // PATH holds these alone, so that a test can take mvn and java away.
    for (String tool : TOOLS) {
      script("path/" + tool, "PATH='%s' exec %s \"$@\"".formatted(System.getenv("PATH"), tool));
    }
  }

  void script(String name, String body) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, "#!/bin/sh\n" + body);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  void removeMaven() throws IOException {
    Files.delete(folder.resolve("path/mvn"));
  }

  int builds() throws IOException {
    return Files.readAllLines(folder.resolve("builds")).size();
  }

  /** Dates the build back, since a file system's clock may be too coarse to order two writes. */
  void changeSources() throws IOException {
    Files.setLastModifiedTime(
        root.resolve("havuz-server/target/lib/contents.txt"),
        FileTime.from(Instant.now().minusSeconds(60)));
    Files.writeString(root.resolve("havuz-server/src/main/New.java"), "");
  }

  ProcessBuilder command(Object program, String... arguments) {
    ProcessBuilder builder = new ProcessBuilder(program.toString()).directory(folder.toFile());
    builder.command().addAll(List.of(arguments));
    builder.environment().clear();
    builder.environment().put("PATH", folder + "/path");
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return builder;
  }

  ProcessBuilder version() {
    return command(launcher, "--version");
  }

  Outcome run(ProcessBuilder command) throws IOException {
    return start(command).join();
  }

  /** For short output only, which fits the pipes. */
  CompletableFuture<Outcome> start(ProcessBuilder command) throws IOException {
    return command
        .start()
        .onExit()
        .thenApply(
            ended ->
                new Outcome(
                    ended.exitValue(), text(ended.inputReader()), text(ended.errorReader())));
  }

  private static String text(BufferedReader reader) {
    return reader.lines().collect(Collectors.joining("\n"));
  }
}
