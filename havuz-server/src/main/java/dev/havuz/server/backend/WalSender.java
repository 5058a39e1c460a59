package dev.havuz.server.backend;

import dev.havuz.pgwire.Replication;
import java.util.Map;
import java.util.Set;

/**
 * The server process that a replication client asks for.
 *
 * @param settings the client's, as wire strings by lower-case name
 */
public record WalSender(Replication kind, Map<String, String> settings) {
  /** Names that mean something else in a startup packet than in the client's {@code options}. */
  private static final Set<String> NOT_SETTINGS = Set.of("", "user", "database", "options");

  void addTo(Map<String, String> startup) {
    settings.forEach(
        (name, value) -> {
          if (!NOT_SETTINGS.contains(name)) {
            startup.put(name, value);
          }
        });
    startup.put(Replication.PARAMETER, kind.value());
  }
}
