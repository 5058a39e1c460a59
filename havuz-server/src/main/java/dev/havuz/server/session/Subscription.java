package dev.havuz.server.session;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Notification;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.sql.SqlText;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.Errand;
import dev.havuz.server.backend.SharedListener;
import dev.havuz.server.net.Connection;
import dev.havuz.server.resource.Heap;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The channels that a client listens on through its pool's {@link SharedListener}, and the
 * notifications that wait for it to be between transactions.
 *
 * <p>Each backend that the client borrows is made to listen too, so that the server decides what
 * UNLISTEN and rollbacks do. What such a backend hears counts only for channels that are not here.
 */
final class Subscription implements SharedListener.Subscriber {
  private static final int MAX_QUEUED_BYTES = Heap.share(16, 8);
  private static final int OVERHEAD_BYTES = 64;

  /** What the end of a review is told. */
  interface Done {
    /** {@code donated} says that the client's backend has become the pool's listener. */
    void run(boolean donated);
  }

  private final Session session;
  private final Connection connection;
  private final Queue<Notification> queue = new ArrayDeque<>(0);
  private Set<String> channels = Set.of();
  private @Nullable SharedListener listener;
  private int queuedBytes;

  /** The channels that become ours at the cut with this token. */
  private Set<String> joining = Set.of();

  private String token = "";

  Subscription(Session session, Connection connection) {
    this.session = session;
    this.connection = connection;
  }

  boolean isActive() {
    return !channels.isEmpty();
  }

  Set<String> channels() {
    return channels;
  }

  @Override
  public void notified(Notification notification) {
    connection.post(
        () -> {
          queue.add(notification);
          queuedBytes += size(notification);
          if (queuedBytes > MAX_QUEUED_BYTES) {
            queue.clear();
            session.terminate(
                ErrorResponse.fatal(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "more than "
                        + (MAX_QUEUED_BYTES >> 20)
                        + " MiB of notifications are waiting for this client"));
          } else {
            session.relay();
          }
        });
  }

  @Override
  public void listenerLost(String reason) {
    connection.post(
        () ->
            session.terminate(
                ErrorResponse.fatal(
                    SqlState.CONNECTION_FAILURE, "notifications may have been missed: " + reason)));
  }

  /** Takes what the client's own backend has heard. The server sends it at the right moment. */
  void heard(Notification notification) {
    if (notification.channel().equals(SharedListener.CUT)) {
      if (notification.payload().equals(token)) {
        channels = union(channels, joining);
        joining = Set.of();
      }
    } else if (!channels.contains(notification.channel()) && !session.hasEnded()) {
      BackendMessage.notification(connection.out().buffer(), notification);
    }
  }

  /** Writes what is waiting. The client must be between transactions. */
  void deliver() {
    for (Notification next = queue.poll(); next != null; next = queue.poll()) {
      if (channels.contains(next.channel())) {
        BackendMessage.notification(connection.out().buffer(), next);
      }
    }
    queuedBytes = 0;
  }

  /**
   * Follows the channels of the client's idle backend, and catches up with the listener.
   *
   * @param actual null if they cannot have changed
   * @param notified whether the backend may have notified, and must keep its pid until that is
   *     heard
   */
  void update(Backend backend, @Nullable Set<String> actual, boolean notified, Done done) {
    SharedListener current = listener == null && notified ? backend.pool().listener() : listener;
    Runnable follow = () -> follow(backend, actual, done);
    if (current == null) {
      follow.run();
    } else {
      resume(current.catchUp(), backend, done, caughtUp -> follow.run());
    }
  }

  void close() {
    drop(channels);
  }

  private void follow(Backend backend, @Nullable Set<String> actual, Done done) {
    if (actual != null && !actual.containsAll(channels)) {
      Set<String> gone = new HashSet<>(channels);
      gone.removeAll(actual);
      drop(gone);
    }
    SessionState state = session.state();
    String encoding = state.dialect().clientEncoding();
    if (isActive() && !encoding.equals(requireNonNull(listener).encoding())) {
      session.terminate(
          ErrorResponse.fatal(
              SqlState.FEATURE_NOT_SUPPORTED,
              "client_encoding cannot change while the session is listening"));
    }
    ErrorResponse excess = actual == null ? null : Allowance.excessOfChannels(actual.size());
    if (excess != null) {
      session.terminate(excess);
    }
    if (actual == null || session.hasEnded()) {
      done.run(false);
      return;
    }
    Set<String> added = new HashSet<>(actual);
    added.removeAll(channels);
    state.pin(Pin.LISTEN, false);
    // One payload that the encoding lacks would end the listener for everybody.
    boolean convertible =
        Set.of("UTF8", "SQL_ASCII").contains(encoding)
            || encoding.equals(backend.parameters().get("server_encoding"));
    if (added.isEmpty()) {
      done.run(false);
    } else if (!convertible || state.pinReason() != null || backend.pool().hasSingleSlot()) {
      stayOnBackend(done);
    } else {
      join(backend, added, encoding, done);
    }
  }

  private void join(Backend backend, Set<String> added, String encoding, Done done) {
    SharedListener shared = listener == null ? backend.pool().listener() : listener;
    if (shared == null) {
      listener = backend.pool().listenWith(backend, encoding, this, added);
      if (listener == null) {
        join(backend, added, encoding, done);
      } else {
        queue.clear();
        channels = added;
        done.run(true);
      }
    } else if (!shared.encoding().equals(encoding)) {
      stayOnBackend(done);
    } else {
      listener = shared;
      token = UUID.randomUUID().toString();
      resume(
          shared.prepare(this, added, token),
          backend,
          done,
          prepared -> {
            if (prepared) {
              cut(backend, added, done);
            } else if (isActive()) {
              stayOnBackend(done);
            } else {
              listener = null;
              join(backend, added, encoding, done);
            }
          });
    }
  }

  private void cut(Backend backend, Set<String> added, Done done) {
    joining = added;
    // Left from an earlier subscription, and perhaps heard again on the client's own backend.
    queue.removeIf(waiting -> added.contains(waiting.channel()));
    backend.setOccupant(null);
    Errand errand = new Errand(backend, "moving channels to the listener");
    String channel = SqlText.identifier(SharedListener.CUT);
    backend.sender().runAside("LISTEN " + channel, List.of(), errand);
    backend
        .sender()
        .runAside("NOTIFY " + channel + ", " + SqlText.literal(token), List.of(), errand);
    errand.attempt(
        error -> {
          if (joining.isEmpty() && !session.hasEnded()) {
            done.run(false);
          } else {
            joining = Set.of();
            drop(added);
            stayOnBackend(done);
          }
        });
  }

  private void stayOnBackend(Done done) {
    session.state().pin(Pin.LISTEN, true);
    done.run(false);
  }

  private void drop(Set<String> gone) {
    if (listener != null) {
      listener.unsubscribe(this, gone);
      Set<String> left = new HashSet<>(channels);
      left.removeAll(gone);
      channels = left;
      listener = left.isEmpty() ? null : listener;
    }
  }

  /** Carries on in the client's loop, unless the client or its backend has gone by then. */
  private void resume(
      CompletableFuture<Boolean> answer, Backend backend, Done done, Consumer<Boolean> next) {
    backend.hold(null);
    answer.thenAccept(
        result ->
            connection.post(
                () -> {
                  if (backend.isOpen() && !session.hasEnded()) {
                    next.accept(result);
                  } else {
                    done.run(false);
                  }
                }));
  }

  private static Set<String> union(Set<String> some, Set<String> more) {
    Set<String> all = new HashSet<>(some);
    all.addAll(more);
    return all;
  }

  private static int size(Notification notification) {
    return OVERHEAD_BYTES + notification.channel().length() + notification.payload().length();
  }
}
