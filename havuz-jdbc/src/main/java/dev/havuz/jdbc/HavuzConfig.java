package dev.havuz.jdbc;

import java.sql.Connection;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The properties of a {@link HavuzDataSource}, with HikariCP's names and defaults. Times are in
 * milliseconds. Sizes, times and credentials may change while the pool runs.
 */
public abstract class HavuzConfig {
  private static final long LEAST_LOGIN_MILLIS = 10_000;
  private static final AtomicInteger POOLS = new AtomicInteger();
  private static final Map<String, Integer> ISOLATION_LEVELS =
      Map.of(
          "TRANSACTION_NONE", Connection.TRANSACTION_NONE,
          "TRANSACTION_READ_UNCOMMITTED", Connection.TRANSACTION_READ_UNCOMMITTED,
          "TRANSACTION_READ_COMMITTED", Connection.TRANSACTION_READ_COMMITTED,
          "TRANSACTION_REPEATABLE_READ", Connection.TRANSACTION_REPEATABLE_READ,
          "TRANSACTION_SERIALIZABLE", Connection.TRANSACTION_SERIALIZABLE,
          "TRANSACTION_SQL_SERVER_SNAPSHOT_ISOLATION_LEVEL", 4096);

  private final Properties dataSourceProperties = new Properties();
  private volatile String poolName = "HavuzPool-" + POOLS.incrementAndGet();
  private volatile int minimumIdle = Integer.MAX_VALUE;
  private volatile long connectionTimeout = 30_000;
  private volatile @Nullable String transactionIsolation;
  private volatile @Nullable String jdbcUrl;
  private volatile @Nullable String username;
  private volatile @Nullable String password;
  private volatile @Nullable String driverClassName;
  private volatile @Nullable DataSource dataSource;
  private volatile int maximumPoolSize = 10;
  private volatile int maxOverflow;
  private volatile int queueLimit;
  private volatile long idleTimeout = 600_000;
  private volatile long maxLifetime = 1_800_000;
  private volatile long keepaliveTime = 120_000;
  private volatile long validationTimeout = 5_000;
  private volatile long leakDetectionThreshold;
  private volatile long initializationFailTimeout = 1;
  private volatile @Nullable String connectionInitSql;
  private volatile @Nullable String connectionTestQuery;
  private volatile boolean autoCommit = true;
  private volatile boolean readOnly;
  private volatile @Nullable String catalog;
  private volatile @Nullable String schema;
  private volatile boolean registerMbeans = true;
  private volatile boolean resetSession = true;
  private volatile boolean deferReset = true;
  private volatile boolean keepUnwrapped;
  private volatile boolean sealed;

  HavuzConfig() {}

  public String getPoolName() {
    return poolName;
  }

  public void setPoolName(String poolName) {
    checkNotStarted("poolName");
    this.poolName = Objects.requireNonNullElse(orNull(poolName), this.poolName);
  }

  /** The same as {@link #getJdbcUrl}, under the name that Spring Boot looks for. */
  public @Nullable String getUrl() {
    return jdbcUrl;
  }

  public void setUrl(@Nullable String url) {
    setJdbcUrl(url);
  }

  public Properties getDataSourceProperties() {
    return dataSourceProperties;
  }

  /** Adds to those that the driver is given. */
  public void setDataSourceProperties(Properties properties) {
    checkNotStarted("dataSourceProperties");
    dataSourceProperties.putAll(properties);
  }

  public void addDataSourceProperty(String name, Object value) {
    checkNotStarted("dataSourceProperties");
    dataSourceProperties.put(name, value);
  }

  /** No more than {@code maximumPoolSize}, which is also the default. */
  public int getMinimumIdle() {
    return Math.min(minimumIdle, maximumPoolSize);
  }

  public void setMinimumIdle(int minimumIdle) {
    this.minimumIdle = (int) atLeast(0, "minimumIdle", minimumIdle);
  }

  public long getConnectionTimeout() {
    return connectionTimeout;
  }

  /** Zero means the most, which is 24 days. */
  public void setConnectionTimeout(long connectionTimeout) {
    atLeast(0, "connectionTimeout", connectionTimeout);
    this.connectionTimeout =
        connectionTimeout == 0 ? Integer.MAX_VALUE : Math.min(connectionTimeout, Integer.MAX_VALUE);
  }

  public @Nullable String getTransactionIsolation() {
    return transactionIsolation;
  }

  /** The name of one of {@link Connection}'s constants, or a number. */
  public void setTransactionIsolation(@Nullable String transactionIsolation) {
    checkNotStarted("transactionIsolation");
    String name = orNull(transactionIsolation);
    if (name != null) {
      levelOf(name);
    }
    this.transactionIsolation = name;
  }

  public @Nullable String getJdbcUrl() {
    return jdbcUrl;
  }

  public void setJdbcUrl(@Nullable String jdbcUrl) {
    checkNotStarted("jdbcUrl");
    this.jdbcUrl = orNull(jdbcUrl);
  }

  public @Nullable String getUsername() {
    return username;
  }

  /** A change applies to new connections. */
  public void setUsername(@Nullable String username) {
    this.username = username;
  }

  public @Nullable String getPassword() {
    return password;
  }

  /** A change applies to new connections. */
  public void setPassword(@Nullable String password) {
    this.password = password;
  }

  public @Nullable String getDriverClassName() {
    return driverClassName;
  }

  public void setDriverClassName(@Nullable String driverClassName) {
    checkNotStarted("driverClassName");
    this.driverClassName = orNull(driverClassName);
  }

  public @Nullable DataSource getDataSource() {
    return dataSource;
  }

  /** Where connections come from, instead of a URL. */
  public void setDataSource(@Nullable DataSource dataSource) {
    checkNotStarted("dataSource");
    this.dataSource = dataSource;
  }

  public int getMaximumPoolSize() {
    return maximumPoolSize;
  }

  public void setMaximumPoolSize(int maximumPoolSize) {
    this.maximumPoolSize = (int) atLeast(1, "maximumPoolSize", maximumPoolSize);
  }

  public int getMaxOverflow() {
    return maxOverflow;
  }

  /** Further connections for when all are lent. They close after idling for a second. */
  public void setMaxOverflow(int maxOverflow) {
    this.maxOverflow = (int) atLeast(0, "maxOverflow", maxOverflow);
  }

  public int getQueueLimit() {
    return queueLimit;
  }

  /** How many threads may wait before further ones fail at once. Zero means any number. */
  public void setQueueLimit(int queueLimit) {
    this.queueLimit = (int) atLeast(0, "queueLimit", queueLimit);
  }

  public long getIdleTimeout() {
    return idleTimeout;
  }

  /** Zero keeps idle connections. */
  public void setIdleTimeout(long idleTimeout) {
    this.idleTimeout = atLeast(0, "idleTimeout", idleTimeout);
  }

  public long getMaxLifetime() {
    return maxLifetime;
  }

  /** Zero means no limit. */
  public void setMaxLifetime(long maxLifetime) {
    this.maxLifetime = atLeast(0, "maxLifetime", maxLifetime);
  }

  public long getKeepaliveTime() {
    return keepaliveTime;
  }

  /** Zero leaves idle connections unchecked. */
  public void setKeepaliveTime(long keepaliveTime) {
    this.keepaliveTime = atLeast(0, "keepaliveTime", keepaliveTime);
  }

  public long getValidationTimeout() {
    return validationTimeout;
  }

  /** The limit on a check, a rollback or a reset. */
  public void setValidationTimeout(long validationTimeout) {
    this.validationTimeout = atLeast(1, "validationTimeout", validationTimeout);
  }

  public long getLeakDetectionThreshold() {
    return leakDetectionThreshold;
  }

  /** Zero looks for no leaks. */
  public void setLeakDetectionThreshold(long leakDetectionThreshold) {
    this.leakDetectionThreshold = atLeast(0, "leakDetectionThreshold", leakDetectionThreshold);
  }

  public long getInitializationFailTimeout() {
    return initializationFailTimeout;
  }

  /** How long the start tries for a first connection. Zero outlives an outage; less never tries. */
  public void setInitializationFailTimeout(long initializationFailTimeout) {
    checkNotStarted("initializationFailTimeout");
    this.initializationFailTimeout = initializationFailTimeout;
  }

  public @Nullable String getConnectionInitSql() {
    return connectionInitSql;
  }

  /** Runs on each new connection, and again after each reset. */
  public void setConnectionInitSql(@Nullable String connectionInitSql) {
    checkNotStarted("connectionInitSql");
    this.connectionInitSql = orNull(connectionInitSql);
  }

  public @Nullable String getConnectionTestQuery() {
    return connectionTestQuery;
  }

  public void setConnectionTestQuery(@Nullable String connectionTestQuery) {
    checkNotStarted("connectionTestQuery");
    this.connectionTestQuery = orNull(connectionTestQuery);
  }

  public boolean isAutoCommit() {
    return autoCommit;
  }

  public void setAutoCommit(boolean autoCommit) {
    checkNotStarted("autoCommit");
    this.autoCommit = autoCommit;
  }

  public boolean isReadOnly() {
    return readOnly;
  }

  public void setReadOnly(boolean readOnly) {
    checkNotStarted("readOnly");
    this.readOnly = readOnly;
  }

  public @Nullable String getCatalog() {
    return catalog;
  }

  public void setCatalog(@Nullable String catalog) {
    checkNotStarted("catalog");
    this.catalog = orNull(catalog);
  }

  public @Nullable String getSchema() {
    return schema;
  }

  public void setSchema(@Nullable String schema) {
    checkNotStarted("schema");
    this.schema = orNull(schema);
  }

  public boolean isRegisterMbeans() {
    return registerMbeans;
  }

  public void setRegisterMbeans(boolean registerMbeans) {
    checkNotStarted("registerMbeans");
    this.registerMbeans = registerMbeans;
  }

  public boolean isResetSession() {
    return resetSession;
  }

  /** Whether to clear what a borrower's SQL left, on PostgreSQL, MySQL and MariaDB. */
  public void setResetSession(boolean resetSession) {
    checkNotStarted("resetSession");
    this.resetSession = resetSession;
  }

  public boolean isDeferReset() {
    return deferReset;
  }

  /** Whether PostgreSQL's reset may go out with the next request, and so take no round trip. */
  public void setDeferReset(boolean deferReset) {
    this.deferReset = deferReset;
  }

  public boolean isKeepUnwrapped() {
    return keepUnwrapped;
  }

  /**
   * Whether to reset, rather than replace, a connection whose borrower had the driver's objects.
   */
  public void setKeepUnwrapped(boolean keepUnwrapped) {
    this.keepUnwrapped = keepUnwrapped;
  }

  final @Nullable Integer isolationLevel() {
    String name = transactionIsolation;
    return name == null ? null : levelOf(name);
  }

  /** How long a connection may take to open. */
  final long loginMillis() {
    return Math.max(LEAST_LOGIN_MILLIS, connectionTimeout);
  }

  /** The most connections that there may be. */
  final int capacity() {
    return (int) Math.min(Integer.MAX_VALUE / 4, (long) maximumPoolSize + maxOverflow);
  }

  final void seal() {
    sealed = true;
  }

  private void checkNotStarted(String property) {
    if (sealed) {
      throw new IllegalStateException(
          property + " cannot change once " + poolName + " has started");
    }
  }

  private static int levelOf(String name) {
    Integer level = ISOLATION_LEVELS.get(name.toUpperCase(Locale.ROOT));
    if (level == null && !name.matches("\\d{1,9}")) {
      throw new IllegalArgumentException(
          "transactionIsolation must be a name such as TRANSACTION_READ_COMMITTED, not " + name);
    }
    return level == null ? Integer.parseInt(name) : level;
  }

  private static long atLeast(long least, String property, long value) {
    if (value < least) {
      throw new IllegalArgumentException(
          property + " must be at least " + least + ", not " + value);
    }
    return value;
  }

  private static @Nullable String orNull(@Nullable String text) {
    return text == null || text.isBlank() ? null : text.strip();
  }
}
