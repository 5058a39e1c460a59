package dev.havuz.server.monitor;

import static java.util.Objects.requireNonNull;

import dev.havuz.pool.LeakDetector;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.client.Client;
import dev.havuz.server.session.Loan;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each {@link Leak} once, and keeps the present ones. One thread inspects; any may read. */
final class Leaks implements LeakDetector.Listener<Leaks.Key> {
  private static final Logger LOG = LoggerFactory.getLogger(Leaks.class);

  /** The same for as long as one leak lasts. */
  record Key(Client client, Leak.Kind kind, long since) {}

  private final LeakDetector<Key> detector = new LeakDetector<>(Key::since, this);
  private final Set<Key> reported = new HashSet<>();
  private final Map<Key, Leak> suspects = new LinkedHashMap<>();
  private volatile List<Leak> present = List.of();

  void inspect(List<Holder> holders, Duration threshold, long now) {
    for (Holder holder : holders) {
      if (holder.loan().state() == Loan.State.IDLE_IN_TRANSACTION) {
        suspect(holder, Leak.Kind.IDLE_TRANSACTION, holder.loan().since());
      }
      Backend.Pin pin = holder.pin();
      if (pin != null) {
        suspect(holder, Leak.Kind.PIN, pin.since());
      }
    }
    detector.inspect(suspects.keySet(), threshold, now);
    suspects.keySet().retainAll(threshold.isZero() ? Set.of() : reported);
    present =
        suspects.values().stream().sorted(Comparator.comparing(Leak::age).reversed()).toList();
    suspects.clear();
  }

  /** The oldest first. */
  List<Leak> present() {
    return present;
  }

  @Override
  public void leaked(Key key, Duration held) {
    reported.add(key);
    Leak leak = requireNonNull(suspects.get(key));
    LOG.warn(
        "{} possible leak: {} (age={}s), application_name \"{}\", last statement: {}",
        key.client(),
        leak.reason(),
        held.toSeconds(),
        leak.holder().loan().applicationName(),
        leak.holder().loan().statement());
  }

  @Override
  public void ended(Key key) {
    reported.remove(key);
  }

  private void suspect(Holder holder, Leak.Kind kind, long since) {
    suspects.put(new Key(holder.client(), kind, since), new Leak(holder, kind, since));
  }
}
