package dev.havuz.server.config;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code [peers]}: another process, to which the cancel requests of its clients go.
 *
 * @param poolSize how many may be on their way to it at once; null for {@code default_pool_size}
 */
public record Peer(int id, Host host, @Nullable Integer poolSize) {
  static final List<ConnectionKey> KEYS = List.of(ConnectionKey.HOST, ConnectionKey.PORT);

  private static final int DEFAULT_PORT = 6432;

  static Peer parse(String name, String text, String origin) throws InvalidValue {
    int id = Settings.PEER_ID.type().parse(name).value();
    if (id == 0) {
      throw new InvalidValue("a peer's number is its peer_id, which starts at 1");
    }
    Map<String, String> pairs = ConnectionString.parse(Section.PEERS, text);
    String host = pairs.remove(ConnectionKey.HOST.toString());
    int port = Host.parsePort(pairs.remove(ConnectionKey.PORT.toString()), DEFAULT_PORT);
    Values overrides = Values.overrides(Section.PEERS, pairs, origin);
    if (host == null) {
      throw new InvalidValue("it has no host; add host=");
    }
    return new Peer(
        id,
        new Host(Host.checkName(host), port),
        overrides.has(Settings.DEFAULT_POOL_SIZE)
            ? overrides.get(Settings.DEFAULT_POOL_SIZE)
            : null);
  }
}
