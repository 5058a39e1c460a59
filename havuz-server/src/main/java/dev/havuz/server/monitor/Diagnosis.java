package dev.havuz.server.monitor;

import com.google.errorprone.annotations.FormatMethod;
import dev.havuz.pgwire.Wire;
import dev.havuz.pool.Sizing;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.LockWaits;
import dev.havuz.server.config.PoolMode;
import dev.havuz.server.monitor.Advice.Kind;
import dev.havuz.server.session.Loan;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/**
 * Reads the {@link Samples} of one pool. A queue is blamed on the size of the pool only when
 * nothing else explains where the backends' time goes.
 */
final class Diagnosis {

  private final Samples samples;
  private final Sizing<Sample> sizing;
  private final boolean queueing;
  private final List<Advice> found = new ArrayList<>();

  Diagnosis(Samples samples) {
    this.samples = samples;
    this.sizing = samples.sizing();
    this.queueing = sizing.isQueueing();
  }

  /** A backend whose server should be asked about locks, if the answer would matter. */
  Optional<Backend> suspect() {
    return samples
        .longest(holder -> holder.loan().state() == Loan.State.ACTIVE)
        .filter(holder -> queueing || sizing.matters(Sample::slow))
        .map(holder -> holder.loan().backend());
  }

  /** {@code locks} is empty if the server was not asked, or did not answer. */
  List<Advice> advise(Optional<LockWaits> locks) {
    Optional<LockWaits> stuck =
        locks.filter(waits -> waits.locked() > 0 && 3 * waits.locked() >= waits.running());
    stuck.ifPresent(this::lockWaits);
    blame(
        Kind.IDLE_TRANSACTIONS,
        Sample::idleInTransaction,
        Sample::isIdleInTransaction,
        "idle in a transaction");
    blame(Kind.PINNED_BACKENDS, Sample::pinned, Sample::isPinned, "pinned by idle clients");
    if (stuck.isEmpty()) {
      blame(
          Kind.SLOW_QUERIES,
          Sample::slow,
          Sample::isSlow,
          "in statements of over "
              + Sizing.SLOW.toMillis()
              + " ms"
              + (locks.isEmpty() ? " (or at locks: the server could not be asked)" : ""));
    }
    boolean explained =
        stuck.isPresent()
            || sizing.matters(Sample::slow)
            || sizing.matters(Sample::idleInTransaction)
            || sizing.matters(Sample::pinned);
    if (queueing && !explained) {
      tooSmall();
    }
    tooLarge();
    sessionTenant();
    return found;
  }

  private void lockWaits(LockWaits waits) {
    add(
        Kind.LOCK_WAITS,
        "%s%d of %d running statements wait for locks, behind server pids %s.",
        queue(),
        waits.locked(),
        waits.running(),
        String.join(", ", waits.blockers()));
  }

  /** Says nothing of trouble that is over, for which nobody can be named. */
  private void blame(Kind kind, ToIntFunction<Sample> part, Predicate<Holder> test, String doing) {
    samples
        .longest(test)
        .filter(holder -> sizing.matters(part))
        .ifPresent(
            holder ->
                add(
                    kind,
                    "%sOn average %.1f of %d backends were %s. The longest now, at %.1f s, is client %d (\"%s\"): %s",
                    queue(),
                    sizing.mean(part),
                    sizing.max(Sample::open),
                    doing,
                    holder.age().toMillis() / 1e3,
                    holder.client().id(),
                    holder.loan().applicationName(),
                    holder.loan().statement()));
  }

  private void tooSmall() {
    boolean sessions = samples.pool().settings().mode() == PoolMode.SESSION;
    add(
        Kind.POOL_TOO_SMALL,
        "%sOn average %.1f backends were lent, of a pool_size of %d, %s.",
        queue(),
        sizing.mean(Sample::lent),
        sizing.size(),
        sessions
            ? "each for a whole session: pool_mode = transaction would share them"
            : "for quick work");
  }

  private void tooLarge() {
    OptionalInt smaller = sizing.smallerSize();
    if (samples.whole() && smaller.isPresent()) {
      add(
          Kind.POOL_TOO_LARGE,
          "%d backends stayed open, no more than %d were seen in use, and nobody waited. A pool_size of %d would leave room for twice that.",
          sizing.fewestOpen(),
          sizing.max(Sample::lent),
          smaller.getAsInt());
    }
  }

  private void sessionTenant() {
    String names =
        samples.all().stream()
            .flatMap(sample -> sample.sessionSettings().stream())
            .distinct()
            .sorted()
            .map(Wire::toText)
            .collect(Collectors.joining(", "));
    if (!names.isEmpty()) {
      add(
          Kind.SESSION_TENANT,
          "Clients set %s for their whole session, and SQL or a policy reads it.",
          names);
    }
  }

  private String queue() {
    return queueing
        ? String.format(
            Locale.ROOT,
            "Clients waited %.0f%% of the time, for up to %d ms. ",
            100 * sizing.queueShare(),
            sizing.longestWait().toMillis())
        : "";
  }

  @FormatMethod
  private void add(Kind kind, String evidence, Object... values) {
    BackendPool pool = samples.pool();
    found.add(
        new Advice(
            pool.database().name(),
            pool.user(),
            kind,
            String.format(Locale.ROOT, evidence, values)));
  }
}
