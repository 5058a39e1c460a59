package dev.havuz.server.config;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Words for a configured file that cannot be read. */
public final class FileFaults {
  private FileFaults() {}

  public static String describe(Path file, IOException fault) {
    String start = "cannot read " + file + ": ";
    if (fault instanceof NoSuchFileException) {
      return file.isAbsolute()
          ? start + "no such file; create it or correct the path"
          : start
              + "no such file; a relative path starts at the working directory, "
              + Path.of("").toAbsolutePath();
    }
    if (fault instanceof AccessDeniedException) {
      return start + "permission denied; let user " + System.getProperty("user.name") + " read it";
    }
    return start + fault.getMessage();
  }
}
