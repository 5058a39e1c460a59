package dev.havuz.server.backend;

import dev.havuz.server.config.Host;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which of a routed database's hosts is what. Safe for any thread, and never blocks. */
public interface Topology {
  /** The host that takes writes; null while there is none that can be trusted. */
  @Nullable Host primary();

  /** Whether the host answers as a standby. */
  boolean isStandby(Host host);

  /** The address at which the host's role was found, if it is known. A name may have several. */
  @Nullable SocketAddress addressOf(Host host);

  /** Whether a replica has all that was written through the entry. */
  boolean hasAllWrites(Host replica);

  /** Says that something may have been committed. It must come before any client hears of that. */
  void wrote();

  /** Keeps reads off a replica for a while. */
  void setAside(Host replica, String reason);

  /** The addresses of a name have changed. */
  void hostMoved(String name, List<InetAddress> addresses);

  /** Takes up the database's entry, at the start and after each reload. */
  void configure();

  /** Forgets which cluster and timeline the hosts had, so that a rebuilt one is accepted. */
  void forget();

  void close();
}
