package dev.havuz.server.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The secret behind the SCRAM salts that Havuz makes up. A salt that changed at a restart would
 * show that its user does not exist. It is not derived from the users' secrets, since a salt would
 * then let anybody test guesses at those.
 */
final class SaltKey {
  private static final int MIN_BYTES = 16;
  private static final int MAX_BYTES = 4096;
  private static final Path MACHINE_ID = Path.of("/etc/machine-id");

  private SaltKey() {}

  /** Returns null if there is nothing lasting to take it from. */
  static byte @Nullable [] read(Draft draft) throws ConfigException {
    Optional<Path> named = draft.global.get(Settings.AUTH_SALT_FILE);
    Path file = named.orElse(MACHINE_ID);
    String problem = "needs at least " + MIN_BYTES + " random bytes; fill it with openssl rand";
    try (InputStream in = Files.newInputStream(file)) {
      byte[] key = in.readNBytes(MAX_BYTES);
      if (key.length >= MIN_BYTES) {
        return key;
      }
    } catch (IOException e) {
      problem = FileFaults.describe(file, e);
    }
    if (named.isPresent()) {
      throw draft.error(Settings.AUTH_SALT_FILE, problem);
    }
    return null;
  }
}
