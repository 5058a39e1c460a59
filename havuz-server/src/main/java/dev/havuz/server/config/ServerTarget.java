package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a database's entry and the settings decide about a server connection. If a reload gives
 * an equal target, the connections can stay.
 *
 * @param host the names of the {@link #hosts}, with commas between them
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

  public List<Host> hosts() {
    return Text.items(host).stream().map(name -> new Host(name, port)).toList();
  }
}
