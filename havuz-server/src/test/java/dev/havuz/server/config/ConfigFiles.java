package dev.havuz.server.config;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes configuration files into a directory, for which {@code $DIR} stands in their text. */
record ConfigFiles(Path dir) {
  Path write(String name, String text) {
    try {
      return Files.writeString(dir.resolve(name), text.replace("$DIR", dir.toString()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Config load(String ini) throws ConfigException {
    return Config.load(write("h.ini", ini));
  }
}
