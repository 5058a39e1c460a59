package dev.havuz.server.cli;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;

/**
 * Going into the background. A JVM cannot fork, so it runs the launcher again, and waits until that
 * process listens: a start that fails still shows its cause and its status.
 */
final class Daemon {
  private static final String MARK = "HAVUZ_DAEMON";
  private static final int READY = 0;
  private static final int O_RDWR = 2;
  private static final int STDIN = 0;
  private static final int STDOUT = 1;
  private static final int STDERR = 2;

  private Daemon() {}

  /** Whether this is the process in the background. */
  static boolean isSpawned() {
    return System.getenv(MARK) != null;
  }

  /** Returns the exit status for the process in the foreground. */
  static int spawn(String launcher, List<String> arguments) throws IOException {
    ProcessBuilder command = new ProcessBuilder(Path.of(launcher).toAbsolutePath().toString());
    command.command().addAll(arguments);
    command.environment().put(MARK, "1");
    Process child = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    InputStream output = child.getInputStream();
    for (int next = output.read(); next != READY; next = output.read()) {
      if (next < 0) {
        return child.onExit().join().exitValue();
      }
      System.err.write(next);
    }
    return 0;
  }

  /** Leaves the terminal and the streams of the process in the foreground, and lets it end. */
  static void detach() {
    Libc libc = Libc.load();
    libc.setsid();
    int nothing = libc.open("/dev/null", O_RDWR);
    libc.dup2(nothing, STDIN);
    libc.dup2(nothing, STDERR);
    System.out.write(READY);
    System.out.flush();
    libc.dup2(nothing, STDOUT);
    libc.close(nothing);
  }
}
