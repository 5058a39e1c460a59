package dev.havuz.server.monitor;

import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.LockWaits;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Keeps the questions about locks few, however often advice is asked for. Thread-safe. */
final class LockInquiries {
  private static final Duration FRESH = Duration.ofSeconds(5);

  /** How many pools are asked about in that time. */
  private static final int MAX_POOLS = 4;

  private record Inquiry(long askedAt, CompletableFuture<Optional<LockWaits>> answer) {}

  private final Map<BackendPool, Inquiry> recent = new HashMap<>();

  /** An answer is never older than {@code period}. */
  synchronized CompletableFuture<Optional<LockWaits>> about(Backend backend, Duration period) {
    long now = System.nanoTime();
    long life = Math.min(FRESH.toNanos(), period.toNanos());
    recent
        .values()
        .removeIf(inquiry -> inquiry.answer().isDone() && now - inquiry.askedAt() > life);
    if (recent.size() >= MAX_POOLS && !recent.containsKey(backend.pool())) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    return recent
        .computeIfAbsent(backend.pool(), pool -> new Inquiry(now, LockWaits.around(backend)))
        .answer();
  }
}
