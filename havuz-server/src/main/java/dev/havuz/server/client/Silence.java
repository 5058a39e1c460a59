package dev.havuz.server.client;

import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import dev.havuz.server.session.Session;
import java.time.Duration;
import java.util.Collection;

/**
 * Ends the connections whose packets go unacknowledged, where a backend depends on that. The kernel
 * sends no keep-alive probes while it has data to repeat, and repeats it for a quarter of an hour.
 * {@code tcp_user_timeout} would shorten that, but also ends a peer that is merely not reading.
 */
final class Silence {
  static final long PERIOD_MILLIS = 1000;

  private Silence() {}

  /** Gives a peer as long as the keep-alive probes would. Safe for any thread. */
  static void endWhereTooLong(Config config, Pools pools, Collection<Client> clients) {
    long idle = config.get(Settings.TCP_KEEPIDLE);
    long probing = (long) config.get(Settings.TCP_KEEPINTVL) * config.get(Settings.TCP_KEEPCNT);
    if (!config.get(Settings.TCP_KEEPALIVE) || idle == 0 || probing == 0) {
      return;
    }
    Duration patience = Duration.ofSeconds(idle + probing);
    for (BackendPool pool : pools.pools()) {
      pool.backends().forEach(backend -> backend.connection().closeIfUnheardFor(patience));
    }
    for (Client client : clients) {
      Session session = client.session();
      if (session == null ? client.tunnel() != null : session.holdsBackend()) {
        client.connection().closeIfUnheardFor(patience);
      }
    }
  }
}
