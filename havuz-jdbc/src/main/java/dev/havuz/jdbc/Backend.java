package dev.havuz.jdbc;

import dev.havuz.pool.Slot;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One of the driver's connections, and the state that every borrower must find it in. */
final class Backend {
  private static final VarHandle LOAN =
      Fields.of(MethodHandles.lookup(), "loan", ConnectionHandle.class);

  /**
   * A connection is checked before it is lent if it has been silent for this many round trips, so
   * that checks take a hundredth of its time at most.
   */
  private static final long TRUSTED_TRIPS = 100;

  private static final long LEAST_TRUST_NANOS = 10_000_000;
  private static final long MOST_TRUST_NANOS = 500_000_000;

  /** Looking at the socket takes a system call, which is more than all the rest of a loan. */
  private static final long LOOK_NANOS = 100_000;

  private static final long QUICK_RESET_NANOS = 150_000;

  final Connection connection;
  final Session session;
  private final HavuzConfig config;
  private final @Nullable Wire wire;

  /** An attribute that the driver cannot report has no entry. */
  private final Map<Attribute, @Nullable Object> baseline = new EnumMap<>(Attribute.class);

  private final AtomicBoolean closed = new AtomicBoolean();
  private final long serverIdleNanos;
  private volatile @Nullable ConnectionHandle loan;
  private volatile long heardAt;
  private volatile boolean suspect;
  private boolean resetsQuickly;
  private long lookedAt;
  private long trustNanos = LEAST_TRUST_NANOS;
  private long quickestTripNanos = Long.MAX_VALUE / TRUSTED_TRIPS;

  @SuppressWarnings("NullAway.Init")
  volatile Slot<Backend> slot;

  /** When, and in which of the {@link Lender}'s rounds, it last came out of the pool. */
  long grantedAt;

  int round;

  /** When the last loan began that ended while somebody waited. */
  long contendedAt;

  Turns.Stage turn = Turns.Stage.NONE;

  /** Something done to a connection. */
  interface Work {
    void run() throws SQLException;
  }

  /** Brings a new connection to its configured state. The caller closes it if this fails. */
  Backend(Connection connection, HavuzConfig config) throws SQLException {
    this.connection = connection;
    this.config = config;
    remember(Attribute.NETWORK_TIMEOUT);
    // The pool gives its place to another after that time, so it must not go on waiting.
    limit(config.loginMillis());
    connection.setAutoCommit(true);
    configure();
    session = Session.start(connection, config);
    wire = session.wire();
    serverIdleNanos = session.idleTimeout().toNanos();
    for (Attribute attribute : Attribute.values()) {
      if (attribute != Attribute.NETWORK_TIMEOUT) {
        remember(attribute);
      }
    }
    connection.setAutoCommit(config.isAutoCommit());
    liftLimit();
    heardAt = System.nanoTime();
    lookedAt = heardAt;
  }

  private void remember(Attribute attribute) throws SQLException {
    try {
      Object value = attribute.get(connection);
      if (attribute == Attribute.NETWORK_TIMEOUT) {
        // Some drivers report one, and cannot set it.
        attribute.set(connection, value);
      }
      baseline.put(attribute, value);
    } catch (SQLException | UnsupportedOperationException | AbstractMethodError e) {
      if (connection.isClosed()) {
        throw e;
      }
    }
  }

  private void configure() throws SQLException {
    if (config.isReadOnly()) {
      connection.setReadOnly(true);
    }
    Integer isolation = config.isolationLevel();
    if (isolation != null) {
      connection.setTransactionIsolation(isolation);
    }
    if (config.getCatalog() != null) {
      connection.setCatalog(config.getCatalog());
    }
    if (config.getSchema() != null) {
      connection.setSchema(config.getSchema());
    }
  }

  @Nullable ConnectionHandle loan() {
    return loan;
  }

  void lendTo(@Nullable ConnectionHandle handle) {
    LOAN.setRelease(this, handle);
  }

  boolean wasLentWith(Attribute attribute, @Nullable Object value) {
    return value != null && value.equals(baseline.get(attribute));
  }

  /** Ends the borrower's transaction. Its locks must be gone when its close returns. */
  void rollBack(Traces traces) throws SQLException {
    if (session.mayBeInTransaction(traces)) {
      within(config.getValidationTimeout(), session::rollBack);
    }
  }

  /** Leaves the reset to go out with the next request, if that is all there is to undo. */
  void deferReset(Traces traces) throws SQLException {
    if (traces.residue == Residue.SESSION && traces.changed == 0 && session.deferReset()) {
      traces.residue = Residue.NONE;
    }
  }

  /** Sends a deferred reset that no request has taken along, so that no lock lingers. */
  void flushReset() {
    try {
      if (wire != null) {
        wire.flush();
      }
    } catch (IOException e) {
      doubt();
    }
  }

  /** Undoes all else that the borrower did. There must be no transaction. */
  void restore(Traces traces) throws SQLException {
    if (traces.changed != 0 || traces.unwrapped || needsReset(traces)) {
      within(config.getValidationTimeout(), () -> undo(traces));
    } else if (connection.getAutoCommit() != config.isAutoCommit()) {
      within(config.getValidationTimeout(), () -> connection.setAutoCommit(config.isAutoCommit()));
    }
    connection.clearWarnings();
  }

  boolean needsReset(Traces traces) {
    return traces.residue != Residue.NONE && session.resets();
  }

  /** Whether its last reset was too quick to be worth waking another thread for. */
  boolean resetsQuickly() {
    return resetsQuickly;
  }

  private void undo(Traces traces) throws SQLException {
    // Or the next borrower's rollback would undo our work.
    connection.setAutoCommit(true);
    for (Attribute attribute : Attribute.values()) {
      if ((traces.changed & attribute.bit) != 0 || (traces.unwrapped && differs(attribute))) {
        restore(attribute);
      }
    }
    if (needsReset(traces)) {
      long start = System.nanoTime();
      session.reset(traces.residue);
      heardAt = System.nanoTime();
      resetsQuickly = heardAt - start < QUICK_RESET_NANOS;
    }
    connection.setAutoCommit(config.isAutoCommit());
  }

  private void restore(Attribute attribute) throws SQLException {
    if (!baseline.containsKey(attribute)) {
      throw new SQLException("its driver cannot restore " + attribute);
    }
    // The time limit on this very work ends by restoring the network time-out.
    if (attribute == Attribute.NETWORK_TIMEOUT || session.restore(attribute)) {
      return;
    }
    Object value = baseline.get(attribute);
    if (value != null) {
      attribute.set(connection, value);
    }
    // Drivers cannot unset a name, and many add to the client info rather than replace it.
    if ((value == null || attribute == Attribute.CLIENT_INFO) && differs(attribute)) {
      throw new SQLException("its driver cannot restore " + attribute);
    }
  }

  private boolean differs(Attribute attribute) throws SQLException {
    return baseline.containsKey(attribute)
        && !Objects.equals(attribute.get(connection), baseline.get(attribute));
  }

  boolean needsCheck(long now) {
    if (now - lookedAt > LOOK_NANOS) {
      lookedAt = now;
      if (silentNanos(now) > trustNanos || (wire != null && wire.hasUnread())) {
        doubt();
      }
    }
    return suspect;
  }

  /** Has it checked before it is next lent, because another connection has broken. */
  void doubt() {
    suspect = true;
  }

  long silentNanos(long now) {
    return wire == null ? now - heardAt : now - wire.heardAt();
  }

  /** Whether the server will soon close it for being idle. */
  boolean isNearServerTimeout(long now) {
    return serverIdleNanos > 0 && silentNanos(now) > serverIdleNanos / 4 * 3;
  }

  /** Throws unless the server answers in time. */
  void check(long millis) throws SQLException {
    suspect = false;
    long start = System.nanoTime();
    within(millis, () -> ping(millis));
    heardAt = System.nanoTime();
    quickestTripNanos = Math.min(quickestTripNanos, heardAt - start);
    trustNanos =
        Math.min(MOST_TRUST_NANOS, Math.max(LEAST_TRUST_NANOS, TRUSTED_TRIPS * quickestTripNanos));
  }

  private void ping(long millis) throws SQLException {
    int seconds = (int) Math.min(Integer.MAX_VALUE, (millis + 999) / 1000);
    String query = config.getConnectionTestQuery();
    if (query == null) {
      if (!connection.isValid(seconds)) {
        throw new SQLNonTransientConnectionException("it failed validation", "08006");
      }
      return;
    }
    try (Statement statement = connection.createStatement()) {
      if (!baseline.containsKey(Attribute.NETWORK_TIMEOUT)) {
        statement.setQueryTimeout(seconds);
      }
      statement.execute(query);
    }
    if (!config.isAutoCommit()) {
      connection.rollback();
    }
  }

  /** A connection whose work fails is closed, so the limit is lifted only after a success. */
  private void within(long millis, Work work) throws SQLException {
    limit(millis);
    work.run();
    liftLimit();
  }

  private void limit(long millis) throws SQLException {
    if (baseline.containsKey(Attribute.NETWORK_TIMEOUT)) {
      Attribute.NETWORK_TIMEOUT.set(connection, (int) Math.min(Integer.MAX_VALUE, millis));
    }
  }

  private void liftLimit() throws SQLException {
    if (baseline.containsKey(Attribute.NETWORK_TIMEOUT)) {
      Attribute.NETWORK_TIMEOUT.set(connection, baseline.get(Attribute.NETWORK_TIMEOUT));
    }
  }

  /**
   * Closes it, once.
   *
   * @param abort if it may be in a transaction, which some drivers commit when closed
   */
  void close(boolean abort) throws SQLException {
    if (closed.compareAndSet(false, true)) {
      try (connection) {
        if (abort) {
          connection.abort(Runnable::run);
        }
      }
    }
  }
}
