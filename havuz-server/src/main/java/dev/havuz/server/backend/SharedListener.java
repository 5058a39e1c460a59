package dev.havuz.server.backend;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.Notification;
import dev.havuz.pgwire.sql.SqlText;
import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * The one backend of a pool that listens for all its clients. It is the backend of the first client
 * that listened, so it needs no second slot and misses nothing, and it goes back to the pool when
 * the last one stops. The public methods are safe for any thread; the work runs on its own loop.
 *
 * <p>A later client listens on its own backend first, and must switch to this one without a gap or
 * a repeat. Every listener gets notifications in the same order, so a notification on {@link #CUT}
 * marks the same instant in both streams.
 */
public final class SharedListener implements Backend.Holder, Reply {
  /** The channel for the notifications that mark a switch. Their payload is a token. */
  public static final String CUT = OwnNames.PREFIX + "cut";

  /** A listening client. It is called on the listener's loop. */
  public interface Subscriber {
    void notified(Notification notification);

    /** Notifications may have been missed, and there is no way to get them again. */
    void listenerLost(String reason);
  }

  private record Pending(Subscriber subscriber, Set<String> channels) {}

  private final Backend backend;
  private final EventLoop loop;
  private final String encoding;
  private final Map<String, Set<Subscriber>> byChannel = new HashMap<>();
  private final Map<String, Pending> pending = new HashMap<>();

  /** For each channel that the backend listens on, how many subscribers have or await it. */
  private final Map<String, Integer> demand = new HashMap<>();

  private final Queue<List<CompletableFuture<Boolean>>> atEachSync = new ArrayDeque<>();
  private final List<CompletableFuture<Boolean>> atNextSync = new ArrayList<>();
  private @Nullable ErrorResponse error;
  private boolean syncPosted;
  private boolean over;

  SharedListener(Backend backend, String encoding) {
    this.backend = backend;
    this.loop = backend.connection().loop();
    this.encoding = encoding;
  }

  /** The encoding of the channel names and payloads. */
  public String encoding() {
    return encoding;
  }

  /**
   * Starts listening for a client, which gets what comes after the cut with this token.
   *
   * @return true once the cut may be sent; false if this listener has ended
   */
  public CompletableFuture<Boolean> prepare(
      Subscriber subscriber, Set<String> channels, String token) {
    return afterSync(
        () -> {
          pending.put(token, new Pending(subscriber, channels));
          for (String channel : channels) {
            if (demand.merge(channel, 1, Integer::sum) == 1) {
              backend.sender().listen(channel, this);
            }
          }
        });
  }

  /** Completes once all that was committed before this call has been passed to the subscribers. */
  public CompletableFuture<Boolean> catchUp() {
    return afterSync(() -> {});
  }

  /** Drops some of a client's channels, and any that it has only prepared. */
  public void unsubscribe(Subscriber subscriber, Set<String> channels) {
    afterSync(
        () -> {
          for (String channel : channels) {
            Set<Subscriber> subscribers = byChannel.get(channel);
            if (subscribers != null && subscribers.remove(subscriber)) {
              dropDemand(channel);
            }
          }
          for (Iterator<Pending> all = pending.values().iterator(); all.hasNext(); ) {
            Pending next = all.next();
            if (next.subscriber() == subscriber) {
              all.remove();
              next.channels().forEach(this::dropDemand);
            }
          }
        });
  }

  @Override
  public boolean accept(Frame message) {
    if (message.type() == BackendMessage.ERROR_RESPONSE) {
      error = ErrorResponse.read(message.body());
    }
    return false;
  }

  @Override
  public void ready(byte transactionStatus) {
    if (error == null) {
      atEachSync.remove().forEach(waiting -> waiting.complete(true));
    }
  }

  @Override
  public Reply unsolicited() {
    return this;
  }

  @Override
  public void progress() {
    if (error != null) {
      backend.fail(error.message());
    } else if (demand.isEmpty() && !syncPosted && backend.ledger().isIdle()) {
      end();
      backend.release(System.nanoTime());
    }
  }

  @Override
  public void lost(String reason) {
    Set<Subscriber> all = new HashSet<>();
    byChannel.values().forEach(all::addAll);
    pending.values().forEach(next -> all.add(next.subscriber()));
    end();
    all.forEach(subscriber -> subscriber.listenerLost(reason));
  }

  boolean runsOn(Backend candidate) {
    return backend == candidate;
  }

  /** Closes the backend, and so disconnects the subscribers. */
  void dismiss(String reason) {
    afterSync(() -> backend.fail(reason));
  }

  /** Takes over the backend, on which {@code first} is listening to {@code channels}. */
  void start(Subscriber first, Set<String> channels) {
    channels.forEach(channel -> demand.put(channel, 1));
    subscribe(new Pending(first, channels));
    backend.hold(this);
    backend.onNotification(this::heard);
    backend.setOccupant(null);
    backend.setPin("LISTEN");
    backend.connection().read(true);
    Map<String, String> settings =
        new HashMap<>(Map.of("client_encoding", encoding, "application_name", "havuz listener"));
    if (backend.majorVersion() >= 14) {
      settings.put("idle_session_timeout", "0");
    }
    backend.fence().writeForListener(settings, CUT, this);
    sync();
  }

  /** Requests that come together share one Sync, which the server answers after what it has. */
  private CompletableFuture<Boolean> afterSync(Runnable work) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    loop.execute(
        () -> {
          if (over) {
            done.complete(false);
            return;
          }
          atNextSync.add(done);
          backend.connection().run(work);
          if (!syncPosted) {
            syncPosted = true;
            backend.connection().post(this::sync);
          }
        });
    return done;
  }

  private void sync() {
    syncPosted = false;
    if (!over) {
      atNextSync.add(deadline());
      atEachSync.add(List.copyOf(atNextSync));
      atNextSync.clear();
      backend.sender().sync(this);
      backend.connection().out().flush();
    }
  }

  /** Clients hold their backends while they wait for a Sync, so a silent listener must go. */
  private CompletableFuture<Boolean> deadline() {
    ScheduledFuture<?> timer =
        backend
            .connection()
            .after(
                backend.pool().settings().connectTimeout(),
                () -> backend.fail("the listener timed out"));
    CompletableFuture<Boolean> answered = new CompletableFuture<>();
    if (timer != null) {
      answered.thenRun(() -> timer.cancel(false));
    }
    return answered;
  }

  private void heard(Notification notification) {
    if (notification.channel().equals(CUT)) {
      Pending next = pending.remove(notification.payload());
      if (next != null) {
        subscribe(next);
      }
    } else {
      byChannel
          .getOrDefault(notification.channel(), Set.of())
          .forEach(subscriber -> subscriber.notified(notification));
    }
  }

  private void subscribe(Pending next) {
    next.channels()
        .forEach(
            channel ->
                byChannel
                    .computeIfAbsent(channel, unused -> new LinkedHashSet<>())
                    .add(next.subscriber()));
  }

  private void dropDemand(String channel) {
    if (demand.computeIfPresent(channel, (unused, count) -> count == 1 ? null : count - 1)
        == null) {
      byChannel.remove(channel);
      backend.sender().runAside("UNLISTEN " + SqlText.identifier(channel), List.of(), this);
    }
  }

  private void end() {
    over = true;
    backend.pool().listenerEnded(this);
    atEachSync.add(atNextSync);
    atEachSync.forEach(waiting -> waiting.forEach(done -> done.complete(false)));
  }
}
