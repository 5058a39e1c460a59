package dev.havuz.server.session;

import dev.havuz.server.backend.Backend;
import dev.havuz.server.catalog.Footprint;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a client is doing with the backend that it holds. It is read from another thread than the
 * session's, and may lag behind.
 *
 * @param since when the state began, by {@link System#nanoTime}
 * @param statement the one that is running or ran last, without its values
 */
public record Loan(
    Backend backend, State state, long since, String applicationName, String statement) {
  /** In the words of {@code pg_stat_activity}. */
  public enum State {
    ACTIVE,
    IDLE_IN_TRANSACTION,
    /** Pinned, or in session mode. */
    IDLE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  /** Null if the session has no backend of its own. */
  public static @Nullable Loan of(Session session) {
    Session.Status status = session.status();
    Backend backend = status.backend();
    return backend == null ? null : session.meter().loan(backend, status.applicationName());
  }

  /** The custom settings that a client has made for its session, after it logged in. */
  public static List<String> sessionSettings(Session session) {
    SessionState state = session.state();
    return state.settings().values().keySet().stream()
        .filter(name -> Footprint.isCustom(name) && !state.startup.containsKey(name))
        .toList();
  }
}
