package dev.havuz.server.session;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.resource.Heap;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the state that Havuz keeps for one client. Most of it is learnt only after the server has
 * accepted it, too late for an ERROR, so a client that has too much loses its session. That also
 * cures an application that leaks statements.
 */
final class Allowance {
  private static final int MAX_BYTES = Heap.share(64, 8);
  private static final int MAX_SETTINGS = 1000;
  private static final int MAX_CHANNELS = 10_000;

  /** A session that holds less may grow even while memory is short. */
  private static final int MODEST_BYTES = 256 * 1024;

  private final SessionState state;
  private final Session.Owner owner;
  private long allowedBytes;

  Allowance(SessionState state, Session.Owner owner) {
    this.state = state;
    this.owner = owner;
  }

  /** Why the session cannot go on; null if it can. One comparison, unless the state has grown. */
  @Nullable ErrorResponse excess() {
    long bytes = state.statements.bytes() + state.settings().bytes();
    if (bytes > allowedBytes) {
      if (bytes > MAX_BYTES) {
        return tooMany((MAX_BYTES >> 20) + " MiB of prepared statements and settings");
      }
      if (state.settings().values().size() > MAX_SETTINGS) {
        return tooMany(MAX_SETTINGS + " settings");
      }
      if (bytes > MODEST_BYTES && owner.isMemoryShort()) {
        return ErrorResponse.fatal(
            SqlState.OUT_OF_MEMORY,
            "the pooler is out of memory for prepared statements and settings");
      }
    }
    allowedBytes = bytes;
    return null;
  }

  static @Nullable ErrorResponse excessOfChannels(int channels) {
    return channels > MAX_CHANNELS ? tooMany(MAX_CHANNELS + " channels") : null;
  }

  static ErrorResponse tooMany(String limit) {
    return ErrorResponse.fatal(
        SqlState.PROGRAM_LIMIT_EXCEEDED, "the session has more than " + limit);
  }
}
