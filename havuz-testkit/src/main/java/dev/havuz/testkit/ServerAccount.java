package dev.havuz.testkit;

import static java.util.stream.Collectors.joining;

import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;

/** The account that runs the server: ours, or nobody's, since PostgreSQL refuses to be root. */
final class ServerAccount {
  private static final String UNPRIVILEGED = "nobody";

  private final boolean root = Command.run(List.of("id", "-u")).strip().equals("0");

  /** Gives the account a file, or a folder with all that is in it. */
  void own(Path path) {
    if (root) {
      Command.run(List.of("chown", "-R", UNPRIVILEGED, path.toString()));
    }
  }

  String run(Path directory, List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(root ? unprivileged(command) : command);
    // su -m takes the shell from here. That of nobody is nologin.
    builder.environment().put("SHELL", "/bin/sh");
    builder.environment().put("LC_ALL", "C");
    return Command.run(builder.directory(directory.toFile()), InputStream.nullInputStream());
  }

  private static List<String> unprivileged(List<String> command) {
    String line =
        command.stream().map(word -> "'" + word.replace("'", "'\\''") + "'").collect(joining(" "));
    return List.of("su", "-m", UNPRIVILEGED, "-c", line);
  }
}
