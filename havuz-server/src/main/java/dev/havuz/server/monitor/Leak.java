package dev.havuz.server.monitor;

import dev.havuz.server.backend.Backend;
import java.time.Duration;
import java.util.Locale;

/** A transaction that has been left idle, or a pin that has been held, for too long. */
public record Leak(Holder holder, Kind kind, long since) {
  /** What has lasted too long. */
  public enum Kind {
    IDLE_TRANSACTION,
    PIN;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public Duration age() {
    return holder.ageOf(since);
  }

  public String reason() {
    Backend.Pin pin = holder.pin();
    return kind == Kind.PIN && pin != null ? "pinned by " + pin.reason() : "idle in transaction";
  }
}
