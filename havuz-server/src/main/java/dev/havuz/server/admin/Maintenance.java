package dev.havuz.server.admin;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.PooledDatabase;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.backend.Topology;
import dev.havuz.server.client.Client;
import dev.havuz.server.client.Clients;
import dev.havuz.server.config.Database;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The commands that act on databases and clients. Where one takes a database, null means all. Each
 * may be called from any thread, and fails with a {@link CommandError} if it is refused.
 */
public final class Maintenance {
  /** What a client is told when a shutdown ends its connection. */
  public static final ErrorResponse SHUTTING_DOWN =
      ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "server shutting down");

  /** For work that goes through every client or pool, and that nobody waits for. */
  private static final Duration SWEEP = Duration.ofMillis(300);

  private final ControlThread thread;
  private final Pools pools;
  private final Clients clients;

  /** Pools whose shared listener has yet to follow a RECONNECT. */
  private final Set<BackendPool> reconnecting = new HashSet<>();

  /** Whether a shutdown has paused the pools for good. */
  private boolean draining;

  public Maintenance(ControlThread thread, Pools pools, Clients clients) {
    this.thread = thread;
    this.pools = pools;
    this.clients = clients;
    thread.every(
        SWEEP, () -> reconnecting.removeIf(pool -> areClosed(List.of(pool), Backend::isOutdated)));
  }

  /** Whether all databases are paused at once. */
  public boolean isPaused() {
    return pools.isPaused();
  }

  /** Stops lending backends, and completes once all are closed. */
  public CompletableFuture<?> pause(@Nullable String name) {
    return thread
        .run(
            () -> {
              checkNotPaused();
              if (name == null) {
                pools.pause(true);
              } else {
                pools.pause(database(name, "pause"), true);
              }
            })
        .thenCompose(paused -> thread.when(() -> isPauseComplete(name)));
  }

  public CompletableFuture<?> resume(@Nullable String name) {
    return thread.run(
        () -> {
          if (draining) {
            throw new CommandError("pooler is shutting down");
          } else if (name == null && !pools.isPaused()) {
            throw new CommandError("pooler is not paused/suspended");
          } else if (name == null) {
            pools.pause(false);
          } else if (!database(name, "resume").isPaused()) {
            throw new CommandError("database " + name + " is not paused");
          } else {
            pools.pause(database(name, "resume"), false);
          }
        });
  }

  /**
   * Whether some client has been told that its transaction has begun, and still needs a backend.
   */
  public boolean hasDeferredTransactions() {
    return clients.all().stream()
        .map(Client::session)
        .anyMatch(session -> session != null && session.hasDeferredTransaction());
  }

  /** Pauses every database for good, and turns away who waits. Only on the control thread. */
  public void drain() {
    draining = true;
    pools.pause(true);
    thread.every(
        SWEEP,
        () ->
            clients.all().stream()
                .filter(client -> SocketViews.status(client).waiting())
                .forEach(client -> client.terminate(SHUTTING_DOWN)));
  }

  /** Whether no backend is left after {@link #drain}. Only on the control thread. */
  public boolean isDrained() {
    return isPauseComplete(null);
  }

  /** Has each backend closed as soon as it is free. */
  CompletableFuture<?> reconnect(@Nullable String name) {
    return thread.run(
        () -> {
          checkExists(name, "reconnect");
          poolsOf(name).forEach(BackendPool::reconnect);
          pools.databases().stream()
              .filter(database -> name == null || database.name().equals(name))
              .map(PooledDatabase::topology)
              .filter(Objects::nonNull)
              .forEach(Topology::forget);
          reconnecting.addAll(poolsOf(name));
        });
  }

  /** Completes once no backend is left that a RECONNECT or a reload has marked for closing. */
  CompletableFuture<?> awaitClose(@Nullable String name) {
    return thread.when(
        () -> {
          checkExists(name, "wait in");
          return areClosed(
              poolsOf(name), backend -> backend.isOutdated() || backend.pool().isObsolete());
        });
  }

  /** Drops the clients of a database, and pauses it. */
  CompletableFuture<?> kill(@Nullable String name) {
    List<Client> victims = new ArrayList<>();
    return thread
        .run(
            () -> {
              checkNotPaused();
              if (name != null) {
                pools.pause(database(name, "kill"), true);
              }
              Set<BackendPool> affected = Set.copyOf(poolsOf(name));
              affected.stream()
                  .map(BackendPool::database)
                  .distinct()
                  .forEach(database -> pools.pause(database, true));
              for (Client client : clients.all()) {
                BackendPool pool = client.pool();
                if (pool != null && affected.contains(pool)) {
                  victims.add(client);
                }
              }
            })
        .thenCompose(paused -> drop(victims, "database removed"));
  }

  CompletableFuture<?> killClient(long id) {
    List<Client> found = clients.all().stream().filter(client -> client.id() == id).toList();
    if (found.isEmpty()) {
      throw new CommandError("client not found");
    }
    return drop(found, "admin forced disconnect");
  }

  /** Refuses, or takes again, the new clients of a database. */
  CompletableFuture<?> disable(String name, boolean disabled) {
    return thread.run(() -> database(name, disabled ? "disable" : "enable").setDisabled(disabled));
  }

  private CompletableFuture<?> drop(List<Client> victims, String reason) {
    ErrorResponse farewell = ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, reason);
    victims.forEach(client -> client.terminate(farewell));
    return thread.when(() -> victims.stream().noneMatch(client -> client.connection().isOpen()));
  }

  private void checkNotPaused() {
    if (pools.isPaused()) {
      throw new CommandError("already suspended/paused");
    }
  }

  private void checkExists(@Nullable String name, String action) {
    if (name != null) {
      database(name, action);
    }
  }

  private PooledDatabase database(String name, String action) {
    if (name.equals(Database.CONSOLE)) {
      throw new CommandError("cannot " + action + " admin db: " + name);
    }
    PooledDatabase database = pools.database(name);
    if (database == null) {
      throw new CommandError("no such database: " + name);
    }
    return database;
  }

  private List<BackendPool> poolsOf(@Nullable String name) {
    return pools.pools().stream()
        .filter(pool -> name == null || pool.database().name().equals(name))
        .toList();
  }

  private boolean isPauseComplete(@Nullable String name) {
    if (!pools.isPaused() && (name == null || !database(name, "pause").isPaused())) {
      throw new CommandError(
          ErrorResponse.error(SqlState.QUERY_CANCELED, "PAUSE was ended by RESUME"));
    }
    return areClosed(poolsOf(name), backend -> true)
        && poolsOf(name).stream().allMatch(pool -> pool.slots().status().connections() == 0);
  }

  /**
   * A shared listener is never free, so it is closed by force, which disconnects its clients. That
   * comes last, when none of them can be in a transaction on the other backends.
   */
  private static boolean areClosed(List<BackendPool> affected, Predicate<Backend> awaited) {
    List<Backend> left =
        affected.stream().flatMap(pool -> pool.backends().stream()).filter(awaited).toList();
    if (left.stream().allMatch(backend -> backend.pool().listensWith(backend))) {
      left.forEach(
          backend ->
              backend.pool().dismissListener("the pooler is closing its server connections"));
    }
    return left.isEmpty();
  }
}
