package dev.havuz.server.config;

import dev.havuz.pgwire.Wire;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** A section of the configuration file. */
enum Section {
  DATABASES,
  USERS,
  PEERS,
  PGBOUNCER;

  static Section named(String name) throws InvalidValue {
    String header = "[" + Wire.lowerAscii(name) + "]";
    List<String> headers = Arrays.stream(values()).map(Section::toString).toList();
    if (headers.contains(header)) {
      return values()[headers.indexOf(header)];
    }

    throw new InvalidValue("unknown section " + header + Suggestion.among(header, headers));
  }

  @Override
  public String toString() {
    return "[" + name().toLowerCase(Locale.ROOT) + "]";
  }
}
