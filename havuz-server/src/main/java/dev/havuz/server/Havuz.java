package dev.havuz.server;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.SqlState;
import dev.havuz.server.admin.AdminConsole;
import dev.havuz.server.admin.CommandError;
import dev.havuz.server.admin.Control;
import dev.havuz.server.admin.Version;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Clients;
import dev.havuz.server.client.Listeners;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Transport;
import dev.havuz.server.net.Workers;
import dev.havuz.server.tls.ClientTls;
import dev.havuz.server.tls.ServerTls;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running pooler: its parts put together, reloaded and stopped. */
public final class Havuz implements Control, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Havuz.class);
  private static final long POLL_MILLIS = 10;
  private static final Duration LAST_WORDS = Duration.ofSeconds(1);

  private final Transport transport;
  private final Workers hashers;
  private final Pools pools;
  private final Clients clients;
  private final Listeners listeners;
  private final Consumer<Config> onReload;
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

  /** Control commands run here one at a time, so they can block and need no lock. */
  private final ScheduledExecutorService control =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("havuz-control", true));

  private volatile Config config;
  private volatile boolean stopping;

  /** Whether a shutdown has paused the pools for good. */
  private boolean draining;

  private Havuz(Config config, Consumer<Config> onReload) throws ConfigException {
    ClientTls clientTls = ClientTls.from(config);
    ServerTls serverTls = ServerTls.from(config);
    this.config = config;
    this.onReload = onReload;
    int threads = config.get(Settings.THREADS);
    transport = new Transport(threads);
    hashers = new Workers("havuz-hash", threads);
    pools = new Pools(transport, hashers, config, serverTls);
    clients = new Clients(pools, hashers, config, clientTls);
    AdminConsole console = new AdminConsole(this, pools, clients);
    try {
      listeners =
          Listeners.open(transport, config, connection -> clients.accept(connection, console));
    } catch (ConfigException e) {
      release();
      throw e;
    }
    config.warnings().forEach(LOG::warn);
    LOG.info("process up: {}, {} threads on {}", Version.FULL, threads, transport.name());
  }

  public static Havuz start(Path configFile) throws ConfigException {
    return start(Config.load(configFile), reloaded -> {});
  }

  /** Starts listening. {@code onReload} gets each configuration that a reload puts in force. */
  public static Havuz start(Config config, Consumer<Config> onReload) throws ConfigException {
    return new Havuz(config, onReload);
  }

  @Override
  public int port() {
    return listeners.port();
  }

  /** Blocks until a shutdown is complete. */
  public void awaitStop() {
    stopped.join();
  }

  @Override
  public Config config() {
    return config;
  }

  @Override
  public CompletableFuture<?> reload() {
    return CompletableFuture.runAsync(this::applyReload, control);
  }

  @Override
  public CompletableFuture<?> pause(@Nullable String database) {
    return CompletableFuture.runAsync(() -> setPaused(database, true), control)
        .thenCompose(paused -> when(() -> isDrained(database)));
  }

  @Override
  public CompletableFuture<?> resume(@Nullable String database) {
    return CompletableFuture.runAsync(() -> setPaused(database, false), control);
  }

  @Override
  public void shutdown(Shutdown how) {
    try {
      control.execute(() -> beginShutdown(how));
    } catch (RejectedExecutionException alreadyStopped) {
      LOG.debug("already stopped");
    }
  }

  @Override
  public boolean isPaused() {
    return pools.isPaused();
  }

  @Override
  public boolean isShuttingDown() {
    return stopping;
  }

  @Override
  public void close() {
    shutdown(Shutdown.IMMEDIATE);
    awaitStop();
  }

  private void applyReload() {
    try {
      Config next = config.reload();
      ClientTls clientTls = ClientTls.from(next);
      ServerTls serverTls = ServerTls.from(next);
      config = next;
      pools.configure(next, serverTls);
      clients.configure(next, clientTls);
      onReload.accept(next);
      next.warnings().forEach(LOG::warn);
    } catch (ConfigException e) {
      LOG.warn("reload failed, the old configuration stays: {}", e.getMessage());
      throw new CommandError(SqlState.CONFIG_FILE_ERROR, "RELOAD failed: " + e.getMessage());
    }
  }

  private void setPaused(@Nullable String database, boolean paused) {
    if (draining) {
      throw new CommandError(SqlState.ADMIN_SHUTDOWN, "pooler is shutting down");
    }
    if (database == null) {
      pools.pause(paused);
    } else if (!pools.pause(database, paused)) {
      throw new CommandError(SqlState.INVALID_CATALOG_NAME, "no such database: " + database);
    }
  }

  private boolean isDrained(@Nullable String database) {
    List<BackendPool> affected =
        pools.pools().stream()
            .filter(pool -> database == null || pool.database().name().equals(database))
            .toList();
    if (!pools.isPaused()
        && affected.stream().anyMatch(pool -> !pool.isObsolete() && !pool.database().isPaused())) {
      throw new CommandError(SqlState.QUERY_CANCELED, "PAUSE was ended by RESUME");
    }
    return affected.stream().allMatch(pool -> pool.slots().status().connections() == 0);
  }

  /** A second request while one is waiting stops at once. */
  private void beginShutdown(Shutdown how) {
    boolean repeated = stopping;
    stopping = true;
    clients.refuseLogins();
    listeners.close();
    if (repeated || how == Shutdown.IMMEDIATE) {
      stop();
    } else if (how == Shutdown.WAIT_FOR_CLIENTS) {

      when(() -> clients.admitted() == 0).thenRun(this::stop);
    } else {

      drain();
      when(() -> isDrained(null)).thenRun(this::stop);
    }
  }

  private void drain() {
    draining = true;
    pools.pause(true);
  }

  private void stop() {
    ErrorResponse farewell = ErrorResponse.fatal(SqlState.ADMIN_SHUTDOWN, "server shutting down");
    clients.all().forEach(client -> client.terminate(farewell));
    drain();
    long deadline = System.nanoTime() + LAST_WORDS.toNanos();
    when(() -> System.nanoTime() - deadline > 0 || (clients.all().isEmpty() && isDrained(null)))
        .whenComplete(
            (done, failure) -> {
              release();
              LOG.info("process down");
              stopped.complete(true);
            });
  }

  private void release() {
    pools.close();
    hashers.close();
    transport.close();
    control.shutdownNow();
  }

  /** Completes once a condition holds, or with what it throws. */
  private CompletableFuture<Boolean> when(BooleanSupplier condition) {
    CompletableFuture<Boolean> result = new CompletableFuture<>();
    Runnable check =
        () -> {
          try {
            if (condition.getAsBoolean()) {
              result.complete(true);
            }
          } catch (RuntimeException e) {
            result.completeExceptionally(e);
          }
        };
    Future<?> polling =
        control.scheduleWithFixedDelay(check, 0, POLL_MILLIS, TimeUnit.MILLISECONDS);
    result.whenComplete((done, failure) -> polling.cancel(false));
    return result;
  }
}
