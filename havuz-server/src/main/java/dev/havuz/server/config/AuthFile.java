package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Reads {@code userlist.txt}: a quoted name and a quoted secret on each line, then anything. */
final class AuthFile {
  private AuthFile() {}

  /** Of a repeated user, the last line wins. */
  static Map<String, Secret> read(Path file) throws InvalidValue, ConfigException {
    Map<String, Secret> secrets = new HashMap<>();
    for (Line line : Line.readAll(file)) {
      try {
        Cursor cursor = new Cursor(line.text());
        secrets.put(field(cursor), secret(field(cursor)));
      } catch (InvalidValue e) {
        throw line.error(e.problem());
      }
    }
    return secrets;
  }

  static Secret secret(String text) throws InvalidValue {
    try {
      return Secret.parse(text);
    } catch (IllegalArgumentException e) {
      throw new InvalidValue(e.getMessage() + "; copy it again from pg_authid.rolpassword");
    }
  }

  private static String field(Cursor cursor) throws InvalidValue {
    cursor.skipBlanks();
    if (!cursor.at('"')) {
      throw new InvalidValue("expected \"name\" \"password\", each in double quotes");
    }
    return cursor.takeQuoted();
  }
}
