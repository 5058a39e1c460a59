package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientConnectionException;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A JDBC pool that takes HikariCP's properties, and lends each borrower a connection with nothing
 * left of the last one's. It starts at the first {@link #getConnection()}. Safe for any thread.
 */
public class HavuzDataSource extends HavuzConfig implements DataSource, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HavuzDataSource.class);
  private static final Churn CHURN = new Churn();

  private final ReentrantLock lifecycle = new ReentrantLock();
  private final Statistics statistics = new Statistics();
  private volatile @Nullable Lender lender;
  private @Nullable Threads threads;
  private volatile boolean closed;
  private volatile @Nullable PrintWriter logWriter;

  public HavuzDataSource() {}

  @Override
  public Connection getConnection() throws SQLException {
    Lender running = lender;
    return (running == null ? start() : running).borrow();
  }

  /** Not supported: a pool has one user. */
  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    throw new SQLFeatureNotSupportedException("a pool has one user; make a pool for each");
  }

  private Lender start() throws SQLException {
    try {
      // Not the timed form alone, which would refuse an interrupted thread that need not wait.
      if (!lifecycle.tryLock() && !lifecycle.tryLock(getConnectionTimeout(), MILLISECONDS)) {
        throw new SQLTransientConnectionException(getPoolName() + " is still starting", "08001");
      }
    } catch (InterruptedException e) {
      throw Failures.interrupted(getPoolName(), e);
    }
    try {
      if (closed) {
        throw Failures.closed(getPoolName());
      }
      Lender running = lender;
      return running == null ? launch() : running;
    } finally {
      lifecycle.unlock();
    }
  }

  private Lender launch() throws SQLException {
    Dialer dialer = new Dialer(this);
    Threads started = new Threads(getPoolName());
    Backends backends = new Backends(this, dialer, started.workers);
    try {
      backends.openFirst();
    } catch (SQLException e) {
      backends.closeAll();
      started.close(0);
      throw e;
    }
    seal();
    Lender running = new Lender(this, backends, started, statistics);
    started.timer.scheduleWithFixedDelay(
        new Upkeep(this, running), 0, Upkeep.PERIOD_MILLIS, MILLISECONDS);
    Advisor advisor = new Advisor(this);
    started.timer.scheduleWithFixedDelay(
        () -> advisor.add(Advisor.Look.at(backends)),
        Advisor.PERIOD_MILLIS,
        Advisor.PERIOD_MILLIS,
        MILLISECONDS);
    statistics.watch(running, advisor);
    if (isRegisterMbeans()) {
      statistics.register(getPoolName());
    }
    CHURN.started(this, System.nanoTime());
    LOG.info("{} started", getPoolName());
    threads = started;
    lender = running;
    return running;
  }

  /** Closes every connection, aborting those that are lent, and fails those who wait. */
  @Override
  public void close() {
    lifecycle.lock();
    try {
      closed = true;
      Lender running = lender;
      lender = null;
      if (running != null) {
        running.recall();
        running.backends.closeAll();
        requireNonNull(threads).close(getValidationTimeout());
        statistics.unregister();
        LOG.info("{} closed", getPoolName());
      }
    } finally {
      lifecycle.unlock();
    }
  }

  public boolean isClosed() {
    return closed;
  }

  public boolean isRunning() {
    return lender != null;
  }

  /** The pool's figures, whether or not JMX has them. */
  public HavuzPoolMXBean getPoolMXBean() {
    return statistics;
  }

  @Override
  public @Nullable PrintWriter getLogWriter() {
    return logWriter;
  }

  /** Only kept: the pool logs to SLF4J. */
  @Override
  public void setLogWriter(@Nullable PrintWriter writer) {
    logWriter = writer;
  }

  @Override
  public int getLoginTimeout() {
    return (int) MILLISECONDS.toSeconds(getConnectionTimeout() + 999);
  }

  /** Sets {@code connectionTimeout}, unless zero. */
  @Override
  public void setLoginTimeout(int seconds) {
    if (seconds != 0) {
      setConnectionTimeout(SECONDS.toMillis(seconds));
    }
  }

  @Override
  public java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException("the pool logs to SLF4J");
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    if (type.isInstance(this)) {
      return type.cast(this);
    }
    DataSource inner = getDataSource();
    if (inner == null) {
      throw new SQLException(getPoolName() + " wraps no " + type.getName());
    }
    return inner.unwrap(type);
  }

  @Override
  public boolean isWrapperFor(Class<?> type) throws SQLException {
    DataSource inner = getDataSource();
    return type.isInstance(this) || (inner != null && inner.isWrapperFor(type));
  }

  @Override
  public String toString() {
    return "HavuzDataSource (" + getPoolName() + ")";
  }
}
