package dev.havuz.server.routing;

import dev.havuz.server.backend.HostLink;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import io.netty.channel.EventLoop;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Shares {@code max_server_connections} of each server with the other processes of a fleet. */
public final class Fleet implements AutoCloseable {
  private final Pools pools;
  private final EventLoop loop;

  /** Used only on the loop. */
  private final Map<Host, Allotment> allotments = new HashMap<>();

  public Fleet(Pools pools) {
    this.pools = pools;
    this.loop = pools.ownLoop();
  }

  /** Call it after the pools have been given the same configuration. */
  public void configure(Config config) {
    Map<Host, HostLink.Login> logins = new HashMap<>();
    Stream.concat(config.databases().stream(), Stream.ofNullable(config.fallback()))
        .forEach(
            entry ->
                entry
                    .target()
                    .hosts()
                    .forEach(host -> logins.computeIfAbsent(host, first -> login(entry))));
    loop.execute(
        () -> {
          // One that is no longer listed may still have connections, and closes when they have.
          allotments.values().removeIf(Allotment::isClosed);
          allotments.forEach((host, allotment) -> allotment.setWanted(logins.containsKey(host)));
          logins.forEach(
              (host, login) ->
                  allotments
                      .computeIfAbsent(host, added -> new Allotment(pools, host, loop, login))
                      .configure(login));
        });
  }

  @Override
  public void close() {
    loop.execute(() -> allotments.values().forEach(Allotment::close));
  }

  /** The server's keepalives are what returns the share of a machine that has vanished. */
  private HostLink.Login login(Database entry) {
    return pools.ownLogin(
        entry,
        Map.of(
            "application_name", "havuz fleet",
            "tcp_keepalives_idle", "5",
            "tcp_keepalives_interval", "1",
            "tcp_keepalives_count", "5",
            "tcp_user_timeout", "10000"));
  }
}
