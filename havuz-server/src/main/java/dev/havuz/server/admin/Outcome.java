package dev.havuz.server.admin;

import dev.havuz.pgwire.ErrorResponse;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a command has to say.
 *
 * @param done completes when the command is over, with its notice if it has one, or fails with the
 *     error to report
 * @param onCancel what a cancel request does until then
 */
record Outcome(
    String tag,
    @Nullable Table<?> table,
    CompletableFuture<Optional<ErrorResponse>> done,
    Runnable onCancel) {
  static Outcome after(String tag, CompletableFuture<?> work) {
    return withNotice(tag, work.thenApply(result -> Optional.empty()));
  }

  static Outcome withNotice(String tag, CompletableFuture<Optional<ErrorResponse>> notice) {
    return new Outcome(tag, null, notice, () -> {});
  }

  static Outcome now(String tag, @Nullable Table<?> table, @Nullable ErrorResponse notice) {
    return new Outcome(
        tag, table, CompletableFuture.completedFuture(Optional.ofNullable(notice)), () -> {});
  }

  static Outcome showing(Table<?> table) {
    return new Outcome("SHOW", table, table.ready().thenApply(rows -> Optional.empty()), () -> {});
  }

  Outcome canceledBy(Runnable action) {
    return new Outcome(tag, table, done, action);
  }
}
