package dev.havuz.server.config;

import dev.havuz.server.auth.Secret;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * All that a database's entry and the settings decide about a server connection. If a reload gives
 * an equal target, the connections can stay.
 *
 * @param host the names of the {@link #hosts}, with commas between them
 * @param ports one for all hosts, or one for each
 * @param routing null if the hosts are taken for equals
 * @param forcedUser null if each client's own name is used
 * @param password that of the forced user; null if it comes from {@code auth_file}
 * @param startupParameters by lower-case name
 */
public record ServerTarget(
    String host,
    List<Integer> ports,
    @Nullable Routing routing,
    String dbname,
    @Nullable String forcedUser,
    @Nullable Secret password,
    Map<String, String> startupParameters,
    @Nullable String connectQuery,
    TlsSettings tls) {

  public List<Host> hosts() {
    List<String> names = Text.items(host);
    return IntStream.range(0, names.size())
        .mapToObj(i -> new Host(names.get(i), ports.get(ports.size() == 1 ? 0 : i)))
        .toList();
  }

  /** That of the first host. */
  public int port() {
    return ports.get(0);
  }
}
