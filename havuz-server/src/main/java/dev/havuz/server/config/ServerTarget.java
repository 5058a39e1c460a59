package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a database's entry and the settings decide about a server connection. If a reload gives
 * an equal target, the connections can stay.
 *
 * @param host a name, an address, or an absolute socket directory
 * @param forcedUser null if each client's own name is used
 * @param password that of the forced user; null if it comes from {@code auth_file}
 * @param startupParameters by lower-case name
 */
public record ServerTarget(
    String host,
    int port,
    String dbname,
    @Nullable String forcedUser,
    @Nullable Secret password,
    Map<String, String> startupParameters,
    @Nullable String connectQuery,
    TlsSettings tls) {

  public boolean isUnixSocket() {
    return host.startsWith("/");
  }

  /** The socket file, if {@link #isUnixSocket}. */
  public String socketPath() {
    return host + "/.s.PGSQL." + port;
  }
}
