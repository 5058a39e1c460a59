package dev.havuz.compat;

import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** A client of the shared database that sets nothing, and so must see nothing of the others. */
final class Bystander {
  private static final String NAME = "bystander";
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final String LOOK =
      """
      SELECT format('%s, %s notes, %s temp tables, %s held cursors', state,
        (SELECT count(*) FROM public.notes),
        (SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema() AND relkind = 'r'),
        (SELECT count(*) FROM pg_cursors WHERE is_holdable))
      FROM public.session_state\
      """;
  private static final String NOTHING = "compat public, 0 notes, 0 temp tables, 0 held cursors";

  private final CompletableFuture<Result> result;
  private volatile boolean stopping;

  Bystander(WireClient.Builder login) {
    result = CompletableFuture.supplyAsync(() -> watch(login.parameter("application_name", NAME)));
  }

  Result stop() {
    stopping = true;
    return result.join();
  }

  private Result watch(WireClient.Builder login) {
    try (WireClient client = login.connect()) {
      do {
        var seen = client.query(LOOK).orThrow().rows();
        if (!seen.equals(List.of(List.of(NOTHING)))) {
          return result(true, "saw another client's state", seen.toString());
        }
        LockSupport.parkNanos(PAUSE.toNanos());
      } while (!stopping);
      return result(false, "passed", "");
    } catch (RuntimeException | AssertionError e) {
      return result(true, "got no answer", e.toString());
    }
  }

  private static Result result(boolean failed, String summary, String output) {
    return new Result("(" + NAME + ")", Result.NO_VERSION, failed, summary, output);
  }
}
