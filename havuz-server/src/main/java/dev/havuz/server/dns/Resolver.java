package dev.havuz.server.dns;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The addresses of the configured hosts, kept for {@code dns_max_ttl}. While no name server
 * answers, the last addresses stay in use. Thread-safe.
 */
public final class Resolver implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Resolver.class);

  /** A row of SHOW DNS_HOSTS. */
  public record CachedHost(String name, Duration ttl, List<InetAddress> addresses) {}

  /** A row of SHOW DNS_ZONES. */
  public record Zone(String name, long serial, int hosts) {}

  private static final class Entry {
    List<InetAddress> addresses = List.of();
    long expiresAt = System.nanoTime();
    boolean unanswered;
    int turn;
    @Nullable CompletableFuture<List<InetAddress>> lookup;
  }

  private final BiConsumer<String, List<InetAddress>> onChange;
  private final Map<String, Entry> entries = new TreeMap<>();
  private final Map<String, Long> serials = new TreeMap<>();
  private final Set<String> zonesBeingChecked = new HashSet<>();
  private Config config;
  private long zonesCheckedAt = System.nanoTime();

  /** Made for the first name, so that a file with only addresses never loads its classes. */
  private @Nullable DnsClient client;

  /** {@code onChange} gets a name and its new addresses, when it has lost one. */
  public Resolver(Config config, BiConsumer<String, List<InetAddress>> onChange) {
    this.config = config;
    this.onChange = onChange;
  }

  /** Gives at least one address, and each time the next one first. Completes on any thread. */
  public CompletableFuture<List<InetAddress>> resolve(String name) {
    InetAddress literal = NetUtil.createInetAddressFromIpAddressString(name);
    return literal == null
        ? resolveName(name)
        : CompletableFuture.completedFuture(List.of(literal));
  }

  /** Takes the settings of a reload, and forgets the names that are no longer in use. */
  public synchronized void configure(Config config, Set<String> names) {
    this.config = config;
    entries.keySet().retainAll(names);
    serials.keySet().removeIf(zone -> namesIn(zone).isEmpty());
  }

  /** Asks for the serials of the zones, if {@code dns_zone_check_period} has passed. */
  public synchronized void checkZones(long now) {
    long period = config.get(Settings.DNS_ZONE_CHECK_PERIOD).toNanos();
    if (period == 0 || now - zonesCheckedAt < period) {
      return;
    }
    zonesCheckedAt = now;
    for (String zone : entries.keySet().stream().map(Resolver::zoneOf).distinct().toList()) {
      if (!zone.isEmpty() && zonesBeingChecked.add(zone)) {
        client()
            .serial(zone)
            .whenCompleteAsync((serial, failure) -> zoneChecked(zone, serial), client().thread());
      }
    }
  }

  public synchronized List<CachedHost> hosts() {
    long now = System.nanoTime();
    List<CachedHost> hosts = new ArrayList<>();
    entries.forEach(
        (name, entry) ->
            hosts.add(
                new CachedHost(
                    name, Duration.ofNanos(Math.max(0, entry.expiresAt - now)), entry.addresses)));
    return hosts;
  }

  public synchronized List<Zone> zones() {
    return serials.entrySet().stream()
        .map(zone -> new Zone(zone.getKey(), zone.getValue(), namesIn(zone.getKey()).size()))
        .toList();
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      client.close();
    }
  }

  private synchronized CompletableFuture<List<InetAddress>> resolveName(String name) {
    Entry entry = entries.computeIfAbsent(name, unknown -> new Entry());
    CompletableFuture<List<InetAddress>> answer =
        CompletableFuture.completedFuture(entry.addresses);
    if (System.nanoTime() - entry.expiresAt >= 0) {
      CompletableFuture<List<InetAddress>> lookup = lookUp(name, entry);
      // Only those who find out that the name servers are gone wait for them.
      answer = entry.unanswered && !entry.addresses.isEmpty() ? answer : lookup;
    }
    int turn = entry.turn++;
    return answer.thenCompose(
        addresses ->
            addresses.isEmpty()
                ? CompletableFuture.failedFuture(new UnknownHostException("no such host"))
                : CompletableFuture.completedFuture(rotated(addresses, turn)));
  }

  private CompletableFuture<List<InetAddress>> lookUp(String name, Entry entry) {
    if (entry.lookup == null) {
      // Never on this thread, which holds the lock.
      entry.lookup =
          client()
              .addresses(name)
              .handleAsync(
                  (found, failure) ->
                      failure == null
                          ? answered(name, entry, found)
                          : unanswered(name, entry, failure),
                  client().thread());
    }
    return entry.lookup;
  }

  private List<InetAddress> answered(String name, Entry entry, List<InetAddress> found) {
    boolean lostOne;
    synchronized (this) {
      lostOne = !found.isEmpty() && !found.containsAll(entry.addresses);
      Duration ttl = config.get(found.isEmpty() ? Settings.DNS_NXDOMAIN_TTL : Settings.DNS_MAX_TTL);
      entry.addresses = List.copyOf(found);
      entry.expiresAt = System.nanoTime() + ttl.toNanos();
      entry.unanswered = false;
      entry.lookup = null;
    }
    if (lostOne) {
      onChange.accept(name, found);
    }
    return found;
  }

  private synchronized List<InetAddress> unanswered(String name, Entry entry, Throwable failure) {
    entry.lookup = null;
    if (entry.addresses.isEmpty()) {
      throw failure instanceof CompletionException wrapped
          ? wrapped
          : new CompletionException(failure);
    }
    if (!entry.unanswered) {
      LOG.warn("DNS lookup failed: {}: its last addresses stay in use", name);
    }
    entry.unanswered = true;
    return entry.addresses;
  }

  private synchronized void zoneChecked(String zone, @Nullable Long serial) {
    zonesBeingChecked.remove(zone);
    if (serial == null) {
      LOG.debug("zone '{}' gave no serial", zone);
      return;
    }
    Long before = serials.put(zone, serial);
    if (!serial.equals(before)) {
      if (before != null) {
        LOG.info("zone '{}' serial changed: old={} new={}", zone, before, serial);
      }
      // The first serial too may be newer than the addresses.
      namesIn(zone).forEach(name -> lookUp(name, requireNonNull(entries.get(name))));
    }
  }

  private DnsClient client() {
    if (client == null) {
      client = new DnsClient(config.get(Settings.RESOLV_CONF).orElse(ResolvConf.SYSTEM));
    }
    return client;
  }

  private List<String> namesIn(String zone) {
    return entries.keySet().stream().filter(name -> zoneOf(name).equals(zone)).toList();
  }

  private static String zoneOf(String name) {
    int dot = name.indexOf('.');
    return dot < 0 ? "" : name.substring(dot + 1);
  }

  /** Takes turns within the preferred family. The other is often unreachable, and stays behind. */
  private static List<InetAddress> rotated(List<InetAddress> addresses, int turn) {
    Class<?> preferred = addresses.get(0).getClass();
    List<InetAddress> order =
        new ArrayList<>(addresses.stream().filter(preferred::isInstance).toList());
    Collections.rotate(order, -Math.floorMod(turn, order.size()));
    addresses.stream().filter(address -> !preferred.isInstance(address)).forEach(order::add);
    return order;
  }
}
