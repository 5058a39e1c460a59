package dev.havuz.server.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.havuz.pgwire.CancelKey;
import dev.havuz.pgwire.StartupPacket;
import dev.havuz.server.auth.ClientAuthenticator;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.ProxyHeader;
import dev.havuz.server.net.Workers;
import dev.havuz.server.session.Batches;
import dev.havuz.server.tls.ClientTls;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Every client of the process, and what their logins need. Thread-safe. */
public final class Clients {
  /** Beyond {@code max_client_conn}, this many connections may be logging in or canceling. */
  static final int SPARE_CONNECTIONS = 1024;

  /** No system hands out pids this high, so a client's is never that of a server process. */
  private static final int MIN_PID = 1 << 30;

  /** How many logins can wait for LDAP, PAM or the system's accounts at a time. */
  private static final int DIRECTORY_THREADS = 16;

  private static final int SHORT_SECRET_BYTES = 4;
  private static final int LONG_SECRET_BYTES = 32;

  /** The parts of a configuration that decide a login, which are replaced together. */
  record Policy(Config config, ClientTls tls) {}

  private final Pools pools;
  private final Workers hashers;
  private final Batches batches;
  private final Workers directories = new Workers("havuz-auth", DIRECTORY_THREADS);
  private final SecureRandom random = new SecureRandom();
  private final ClientAuthenticator authenticator = new ClientAuthenticator(random);
  private final Set<Client> all = ConcurrentHashMap.newKeySet();
  private final Map<Integer, Client> byPid = new ConcurrentHashMap<>();
  private final AtomicInteger admitted = new AtomicInteger();
  private volatile Policy policy;
  private volatile boolean refusing;

  public Clients(Pools pools, Workers hashers, Config config, ClientTls tls) {
    this.pools = pools;
    this.hashers = hashers;
    this.batches = new Batches(config.get(Settings.THREADS));
    this.policy = new Policy(config, tls);
  }

  public void configure(Config config, ClientTls tls) {
    policy = new Policy(config, tls);
  }

  /** Takes a connection that a listener has accepted, on its loop. */
  public void accept(Connection connection, Console console) {
    Policy current = policy;
    InetAddress address = connection.remoteAddress();
    if (address != null
        && current.config().get(Settings.PROXY_PROTOCOL_NETWORKS).stream()
            .anyMatch(network -> network.contains(address))) {
      ProxyHeader.expect(connection);
    }
    Client client = new Client(this, connection);
    all.add(client);
    connection.channel().closeFuture().addListener(closed -> all.remove(client));
    ClientLogin login = new ClientLogin(this, client, current, console);
    // Once Netty has set the channel up, so that a refusal can be written.
    connection.listen(login);
    connection.post(
        () ->
            login.start(
                all.size() - SPARE_CONNECTIONS > current.config().get(Settings.MAX_CLIENT_CONN)));
  }

  /** From now on, refuses every login but to the console. */
  public void refuseLogins() {
    refusing = true;
  }

  public List<Client> all() {
    return all.stream().sorted(Comparator.comparingLong(Client::id)).toList();
  }

  /** How many count against {@code max_client_conn}, which those of the console do not. */
  public int admitted() {
    return admitted.get();
  }

  Config config() {
    return policy.config();
  }

  Pools pools() {
    return pools;
  }

  Batches batches() {
    return batches;
  }

  Workers hashers() {
    return hashers;
  }

  Workers directories() {
    return directories;
  }

  ClientAuthenticator authenticator() {
    return authenticator;
  }

  boolean isRefusing() {
    return refusing;
  }

  boolean admit() {
    int limit = config().get(Settings.MAX_CLIENT_CONN);
    return admitted.getAndUpdate(count -> count < limit ? count + 1 : count) < limit;
  }

  void dismiss() {
    admitted.decrementAndGet();
  }

  /** Gives a client a key that no other has. */
  CancelKey register(Client client, int protocolVersion) {
    byte[] secret =
        new byte
            [protocolVersion >= StartupPacket.PROTOCOL_3_2
                ? LONG_SECRET_BYTES
                : SHORT_SECRET_BYTES];
    random.nextBytes(secret);
    int pid;
    do {
      pid = ThreadLocalRandom.current().nextInt(MIN_PID, Integer.MAX_VALUE);
    } while (byPid.putIfAbsent(pid, client) != null);
    return new CancelKey(pid, new String(secret, ISO_8859_1));
  }

  void unregister(CancelKey key) {
    byPid.remove(key.pid());
  }

  @Nullable Client withPid(int pid) {
    return byPid.get(pid);
  }
}
