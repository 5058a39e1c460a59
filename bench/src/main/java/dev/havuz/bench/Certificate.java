package dev.havuz.bench;

import dev.havuz.testkit.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A self-signed certificate. It names the login, so that a client can show it too. */
record Certificate(Path file, Path key) {
  static final String FILE = "pooler.crt";
  static final String KEY = "pooler.key";

  static Certificate in(Path folder) {
    return new Certificate(folder.resolve(FILE), folder.resolve(KEY));
  }

  /** Gives the key to the folder's owner, whom PgBouncer runs as. */
  Certificate create() throws IOException {
    List<String> command =
        new ArrayList<>(List.of("openssl req -x509 -newkey rsa:2048 -nodes -days 1".split(" ")));
    command.addAll(
        List.of("-subj", "/CN=" + Rig.LOGIN, "-keyout", key.toString(), "-out", file.toString()));
    Command.run(command);
    Files.setOwner(key, Files.getOwner(key.resolveSibling(".")));
    return this;
  }

  String settings() {
    return "client_tls_key_file = %s\nclient_tls_cert_file = %s\n".formatted(key, file);
  }
}
