package dev.havuz.server.backend;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Takes a backend from one client's state to another's, in a transaction of its own that goes out
 * in the same write as the new client's request:
 *
 * <pre>BEGIN; scrub; set the client's settings; COMMIT; the request</pre>
 *
 * <p>There is no Sync in between, so it costs no round trip, and if any part fails the server skips
 * the request too. That protection ends at the request's first Sync or Query. The records of the
 * backend change as the messages are written: a backend whose fence fails must be closed.
 */
public final class Fence {
  /** The longest that something which no verdict foresaw can stay on a backend. */
  static final Duration SCRUB_INTERVAL = Duration.ofMillis(100);

  private final Backend backend;
  private final Sender sender;
  private Residue residue = Residue.NONE;
  private long scrubbedAt = System.nanoTime();

  Fence(Backend backend, Sender sender) {
    this.backend = backend;
    this.sender = sender;
  }

  /** Records that the present client may have left this much behind. */
  public void soil(Residue more) {
    residue = residue.and(more);
  }

  public Residue residue() {
    return residue;
  }

  /**
   * Writes the fence, or nothing if the backend is clean and there is nothing to set.
   *
   * @param settings names and values, in the order in which to set them
   * @param scrubbing takes the answers to all but the settings
   */
  public void write(Map<String, String> settings, long now, Reply scrubbing, Reply setting) {
    if (residue == Residue.NONE && settings.isEmpty()) {
      return;
    }
    if (residue != Residue.NONE && now - scrubbedAt >= SCRUB_INTERVAL.toNanos()) {
      soil(Residue.OBJECTS);
    }
    backend.statements().discardOwnNames();
    sender.closeStatementsBeyond(backend.pool().settings().maxPreparedStatements());
    sender.run(Chore.BEGIN, scrubbing);
    scrub(now, scrubbing);
    settings.forEach((name, value) -> sender.run(Chore.SET, List.of(name, value), setting));
    sender.run(Chore.COMMIT, scrubbing);
    residue = settings.isEmpty() ? Residue.NONE : Residue.SETTINGS;
  }

  /** Closes every statement of ours, for a client that is to have the backend to itself. */
  public void vacate() {
    backend.statements().discardChores();
    sender.closeStatementsBeyond(0);
    soil(Residue.STATEMENTS);
  }

  private void scrub(long now, Reply reply) {
    if (residue.includes(Residue.STATEMENTS)) {
      sender.run(Chore.DEALLOCATE_ALL, reply);
      backend.statements().deallocatedAll();
    }
    if (residue.includes(Residue.SETTINGS)) {
      sender.run(Chore.RESET_IDENTITY, reply);
      sender.run(Chore.RESET_SETTINGS, reply);
    }
    if (residue.includes(Residue.OBJECTS)) {
      sender.run(Chore.CLOSE_CURSORS, reply);
      sender.run(Chore.UNLISTEN, reply);
      sender.run(Chore.DISCARD_TEMP, reply);
      sender.run(Chore.DISCARD_SEQUENCES, reply);
      sender.run(Chore.UNLOCK_AND_RESEED, List.of(backend.pool().newSeed()), reply);
      sender.run(Chore.CHECK_STATEMENTS, reply);
    }
    if (residue.includes(Residue.PLANS)) {
      sender.run(Chore.DISCARD_PLANS, reply);
    }
    if (residue != Residue.SETTINGS) {
      scrubbedAt = now;
    }
  }
}
