package dev.havuz.server.backend;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.Wire;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Work of Havuz's own on a backend that no client holds. If it fails or overruns {@code
 * server_connect_timeout}, the backend is closed. {@code then} runs either way, once.
 */
public final class Errand implements Backend.Holder, Reply {
  private final Backend backend;
  private final String purpose;
  private final Runnable then;
  private final @Nullable ScheduledFuture<?> deadline;

  private @Nullable ErrorResponse error;
  private boolean isQuery;

  private Errand(Backend backend, String purpose, Runnable then) {
    this.backend = backend;
    this.purpose = purpose;
    this.then = then;
    this.deadline =
        backend
            .connection()
            .after(
                backend.pool().settings().connectTimeout(),
                () -> backend.fail(purpose + " timed out"));
    backend.hold(this);
    backend.connection().read(true);
  }

  /** Runs SQL that leaves the backend idle. */
  public static void query(Backend backend, String purpose, String sql, Runnable then) {
    Errand errand = new Errand(backend, purpose, then);
    errand.isQuery = true;
    backend.statements().setUnderOwnName("", null);
    FrontendMessage.query(backend.sender().request(Request.QUERY, errand), Wire.fromText(sql));
    backend.connection().out().flush();
  }

  /** Removes all that clients may have left. */
  public static void scrub(Backend backend, Runnable then) {
    Errand errand = new Errand(backend, "scrub", then);
    backend.setOccupant(null);
    backend.fence().soil(Residue.OBJECTS);
    backend.fence().write(Map.of(), System.nanoTime(), errand, errand);
    backend.sender().sync(errand);
    backend.connection().out().flush();
  }

  /** Releases the backend if it is still open. */
  public static Runnable releasing(Backend backend) {
    return () -> {
      if (backend.isOpen()) {
        backend.release(System.nanoTime());
      }
    };
  }

  @Override
  public boolean accept(Frame message) {
    if (message.type() == BackendMessage.ERROR_RESPONSE && error == null) {
      error = ErrorResponse.read(message.body());
    } else if (message.type() == BackendMessage.COMMAND_COMPLETE && isQuery) {
      backend.statements().noteTag(message.body().wireString());
    }
    return false;
  }

  @Override
  public Reply unsolicited() {
    return this;
  }

  @Override
  public void progress() {
    if (error != null) {
      backend.fail(purpose + " failed: " + error.message());
    } else if (backend.ledger().isIdle()) {
      finish();
    } else if (backend.ledger().isAtRest()) {
      backend.fail(purpose + " left a transaction open");
    }
  }

  @Override
  public void lost(String reason) {
    finish();
  }

  private void finish() {
    if (deadline != null) {
      deadline.cancel(false);
    }
    backend.hold(null);
    then.run();
  }
}
