package dev.havuz.server.cli;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code pidfile}, for as long as the process runs. */
final class PidFile implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PidFile.class);

  private final Optional<Path> path;

  private PidFile(Optional<Path> path) {
    this.path = path;
  }

  /** Writes the file, unless it names another process that is alive. */
  static PidFile claim(Config config) throws ConfigException {
    Optional<Path> path = config.get(Settings.PIDFILE);
    long own = ProcessHandle.current().pid();
    try {
      if (path.isPresent()) {
        String other = Files.exists(path.get()) ? Files.readString(path.get()).strip() : "";
        if (other.matches("\\d{1,10}")
            && Long.parseLong(other) != own
            && ProcessHandle.of(Long.parseLong(other)).isPresent()) {
          throw config.error(
              Settings.PIDFILE,
              "pidfile exists, another instance running? Process "
                  + other
                  + " is still running; stop it first");
        }
        Files.writeString(path.get(), own + "\n");
      }
    } catch (IOException e) {
      throw config.error(Settings.PIDFILE, "cannot write the file: " + e);
    }
    return new PidFile(path);
  }

  @Override
  public void close() {
    try {
      if (path.isPresent()) {
        Files.deleteIfExists(path.get());
      }
    } catch (IOException e) {
      LOG.warn("cannot remove the pidfile: {}", e.toString());
    }
  }
}
