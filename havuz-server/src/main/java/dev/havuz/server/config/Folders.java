package dev.havuz.server.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The folders that a start writes to, for commands that judge a configuration without one. */
public final class Folders {
  private Folders() {}

  /** A warning for each that is missing. No fault, since it may be made before the start. */
  public static List<String> missing(Config config) {
    List<String> warnings = new ArrayList<>();
    for (Setting<Optional<Path>> setting :
        List.of(Settings.LOGFILE, Settings.PIDFILE, Settings.UNIX_SOCKET_DIR)) {
      config
          .get(setting)
          .map(path -> setting.equals(Settings.UNIX_SOCKET_DIR) ? path : path.getParent())
          .filter(Folders::isMissing)
          .map(folder -> "there is no folder " + folder + ", so a start would fail; create it")
          .ifPresent(problem -> warnings.add(config.describe(setting, problem)));
    }
    return warnings;
  }

  /** A service manager makes those under {@code /run} at each start. */
  private static boolean isMissing(Path folder) {
    return !Host.isAbstract(folder.toString())
        && !folder.startsWith("/run")
        && !folder.startsWith("/var/run")
        && Files.notExists(folder);
  }
}
