package dev.havuz.server.routing;

import dev.havuz.server.config.Host;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A row of SHOW HOSTS.
 *
 * @param role null while the host does not answer
 * @param lag at most how far a replica is behind, if that is known
 * @param requests the transactions and single statements that were sent there
 */
public record HostStatus(
    Host host,
    @Nullable String role,
    Health health,
    @Nullable Long timeline,
    @Nullable String position,
    @Nullable Duration lag,
    long requests,
    @Nullable String fault) {

  /** Whether a host is being used, or why not. */
  public enum Health {
    UP,
    DOWN,
    LAGGING,
    SET_ASIDE,
    /** A replica that is not known to follow the primary, or a primary that is not taken for it. */
    DIVERGED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
