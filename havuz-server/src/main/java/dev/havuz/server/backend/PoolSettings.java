package dev.havuz.server.backend;

import dev.havuz.pool.PoolLimits;
import dev.havuz.server.auth.Secret;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.PoolMode;
import dev.havuz.server.config.ServerTarget;
import dev.havuz.server.config.Settings;
import dev.havuz.server.tls.ServerTls;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The part of one configuration that applies to one pool, looked up once. */
public record PoolSettings(
    Config config,
    Database database,
    ServerTls tls,
    @Nullable Secret secret,
    PoolMode mode,
    PoolLimits limits,
    int maxPreparedStatements) {

  static PoolSettings of(Config config, ServerTls tls, Database database, String user) {
    PoolLimits limits =
        new PoolLimits(
            config.get(Settings.DEFAULT_POOL_SIZE, database, user),
            config.get(Settings.MIN_POOL_SIZE, database, user),
            config.get(Settings.RESERVE_POOL_SIZE, database, user),
            config.get(Settings.RESERVE_POOL_TIMEOUT),
            config.get(Settings.QUERY_WAIT_TIMEOUT, database, user),
            config.get(Settings.SERVER_IDLE_TIMEOUT),
            config.get(Settings.SERVER_LIFETIME, database, user),
            config.get(Settings.SERVER_LOGIN_RETRY),
            Fence.SCRUB_INTERVAL);
    return new PoolSettings(
        config,
        database,
        tls,
        config.serverSecret(database, user),
        config.get(Settings.POOL_MODE, database, user),
        limits,
        config.get(Settings.MAX_PREPARED_STATEMENTS));
  }

  /** A batch has no room for a reset query after each of its reads. */
  public int maxBatchSize() {
    return config.get(Settings.SERVER_RESET_QUERY_ALWAYS) ? 1 : config.get(Settings.MAX_BATCH_SIZE);
  }

  ServerTarget target() {
    return database.target();
  }

  Duration connectTimeout() {
    return config.get(Settings.SERVER_CONNECT_TIMEOUT);
  }

  boolean logConnections() {
    return config.get(Settings.LOG_CONNECTIONS);
  }

  boolean logDisconnections() {
    return config.get(Settings.LOG_DISCONNECTIONS);
  }
}
