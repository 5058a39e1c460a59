package dev.havuz.server.routing;

import dev.havuz.server.config.Host;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A standby, for as long as it stays up and on the primary's timeline. So what it shows only ever
 * gets newer, whereas after a restart it may replay from further back. Only the monitor changes it.
 */
public final class Replica {
  /** After trouble it must replay what was written this much later, before it is used again. */
  private static final long ASIDE_NANOS = 1_000_000_000;

  final Member member;
  private final Wal wal;
  private volatile long replayed;

  /** It has every commit from before this time. */
  private volatile long completeAsOf;

  /** It has all that the primary could send at this time, which is what lag is measured by. */
  private volatile long caughtUpAt;

  private volatile long asideUntil;

  Replica(Member member, Wal wal) {
    this.member = member;
    this.wal = wal;
  }

  public Host host() {
    return member.host;
  }

  void advance(long position, History written, History flushed) {
    replayed = position;
    completeAsOf = Math.max(completeAsOf, written.lastAt(position));
    caughtUpAt = Math.max(caughtUpAt, flushed.lastAt(position));
  }

  /** Says whether that is news. */
  boolean setAside(long now) {
    boolean news = !isAside();
    asideUntil = now + ASIDE_NANOS;
    return news;
  }

  boolean isAside() {
    return caughtUpAt < asideUntil;
  }

  /** At most how far behind it is; null if it has not caught up with any known position. */
  @Nullable Duration lag(long now) {
    long at = caughtUpAt;
    return at == 0 ? null : Duration.ofNanos(now - at);
  }

  /** {@code maxLagNanos} is 0 for no limit. */
  boolean isLagging(long now, long maxLagNanos) {
    return maxLagNanos > 0 && (caughtUpAt == 0 || now - caughtUpAt > maxLagNanos);
  }

  boolean isServing(long now, long maxLagNanos) {
    return !isAside() && !isLagging(now, maxLagNanos);
  }

  /** Whether it has every commit up to and at a time. That is always so for "never". */
  boolean isCompleteAsOf(long time) {
    return time == 0 || completeAsOf > time;
  }

  boolean hasReplayed(long insertPosition) {
    return insertPosition == 0 || replayed >= wal.endOfRecord(insertPosition);
  }
}
