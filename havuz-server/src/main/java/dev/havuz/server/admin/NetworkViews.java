package dev.havuz.server.admin;

import dev.havuz.server.backend.Peers;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Peer;
import dev.havuz.server.config.Settings;
import dev.havuz.server.dns.Resolver;
import dev.havuz.server.net.Endpoint;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.stream.Collectors;

/** SHOW PEERS, PEER_POOLS, DNS_HOSTS and DNS_ZONES. */
final class NetworkViews {
  private NetworkViews() {}

  static Table<?> peers(Config config) {
    return new Table<>(config.peers())
        .integer("peer_id", Peer::id)
        .text("host", peer -> peer.host().name())
        .integer("port", peer -> peer.host().port())
        .integer(
            "pool_size",
            peer ->
                Objects.requireNonNullElse(
                    peer.poolSize(), config.get(Settings.DEFAULT_POOL_SIZE)));
  }

  static Table<?> peerPools(Config config, Peers peers) {
    return new Table<>(config.peers())
        .integer("peer_id", Peer::id)
        .integer("cl_active_cancel_req", peer -> peers.load(peer).active())
        .integer("cl_waiting_cancel_req", peer -> peers.load(peer).waiting())
        // A connection to a peer counts as active from the moment that it is dialed.
        .integer("sv_active_cancel", peer -> peers.load(peer).active())
        .integer("sv_login", peer -> 0);
  }

  static Table<?> dnsHosts(Resolver resolver) {
    return new Table<>(resolver.hosts())
        .text("hostname", Resolver.CachedHost::name)
        .add("ttl", ColumnType.INT8, host -> host.ttl().toSeconds())
        .text(
            "addrs",
            host ->
                host.addresses().stream()
                    .map(address -> Endpoint.of(new InetSocketAddress(address, 0)).toString())
                    .collect(Collectors.joining(",")));
  }

  static Table<?> dnsZones(Resolver resolver) {
    return new Table<>(resolver.zones())
        .text("zonename", Resolver.Zone::name)
        .add("serial", ColumnType.INT8, Resolver.Zone::serial)
        .integer("count", Resolver.Zone::hosts);
  }
}
