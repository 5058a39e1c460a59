package dev.havuz.jdbc;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Savepoint;
import java.sql.ShardingKey;
import java.sql.Statement;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One loan of a connection, as the borrower sees it. Once closed it is dead for good. */
final class ConnectionHandle extends ForwardingConnection<Connection> {
  private static final VarHandle RETURNED =
      Fields.of(MethodHandles.lookup(), "returned", boolean.class);

  private static final VarHandle CALLS = Fields.of(MethodHandles.lookup(), "calls", int.class);

  final Backend backend;
  final Thread borrower;
  final long lentAt;

  /** Where it was borrowed, if leaks are being looked for. */
  final @Nullable Throwable origin;

  final OpenStatements statements = new OpenStatements();
  private final Traces traces = new Traces();
  final Lender lender;
  private boolean used;
  private volatile @Nullable SQLException breakage;
  private volatile boolean returned;

  /**
   * Commits, changes and cancels under way. Raised before the loan is checked, and read after it is
   * ended, so one that races with another thread's close never acts on the next borrower's work.
   */
  private volatile int calls;

  ConnectionHandle(
      Lender lender, Backend backend, Thread borrower, long lentAt, @Nullable Throwable origin) {
    super(backend.connection);
    this.lender = lender;
    this.backend = backend;
    this.borrower = borrower;
    this.lentAt = lentAt;
    this.origin = origin;
  }

  @Override
  ConnectionHandle connection() {
    return this;
  }

  @Override
  Connection target() throws SQLException {
    used = true;
    checkOpen();
    return delegate;
  }

  void enter() {
    used = true;
    CALLS.getAndAdd(this, 1);
  }

  void leave() {
    CALLS.getAndAdd(this, -1);
  }

  boolean isReturned() {
    return returned;
  }

  void checkOpen() throws SQLException {
    if (returned) {
      throw new SQLNonTransientConnectionException("Connection is closed", "08003");
    }
  }

  Residue residueOf(@Nullable String sql) {
    return sql == null ? Residue.NONE : backend.session.residueOf(sql);
  }

  void ran(Residue residue) {
    // Not written again for each statement: another thread's loan may share the cache line.
    if (!traces.uncommitted || residue.compareTo(traces.residue) > 0) {
      traces.ran = true;
      traces.uncommitted = true;
      traces.residue = traces.residue.and(residue);
    }
  }

  void unwrapped() {
    traces.unwrapped = true;
    ran(Residue.STATEMENTS);
  }

  void noteFailure(SQLException failure) {
    if (!returned && Failures.isDisconnection(failure)) {
      breakage = failure;
    }
  }

  Statement track(Statement statement) {
    return track(new StatementHandle<>(statement), Residue.NONE);
  }

  PreparedStatement track(PreparedStatement statement, String sql) {
    return track(new StatementHandle.Prepared(statement), residueOf(sql));
  }

  CallableStatement track(CallableStatement statement, String sql) {
    return track(new StatementHandle.Call(statement), residueOf(sql));
  }

  private <S extends StatementHandle<?>> S track(S statement, Residue residue) {
    statement.belongTo(this, residue);
    statements.add(statement);
    return statement;
  }

  /** Never throws: a connection that cannot be put right is replaced. */
  @Override
  public void close() {
    if (!endLoan()) {
      return;
    }
    if (!used) {
      lender.takeBack(backend, lentAt);
      return;
    }
    // An interrupted virtual thread loses any socket that it touches.
    boolean interrupted = Thread.interrupted();
    try {
      tidyUp();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void tidyUp() {
    SQLException failure = breakage;
    if (failure != null) {
      lender.backends.discard(backend, failure);
      return;
    }
    try {
      boolean calling = calls > 0;
      if (statements.closeAll() || calling) {
        throw new SQLException("it was closed while another thread was using it");
      }
    } catch (SQLException | RuntimeException e) {
      lender.backends.discard(backend, e);
      return;
    }
    lender.takeBack(backend, lentAt, traces);
  }

  private boolean endLoan() {
    if (!RETURNED.compareAndSet(this, false, true)) {
      return false;
    }
    backend.lendTo(null);
    return true;
  }

  @Override
  public void abort(Executor executor) throws SQLException {
    if (executor == null) {
      throw new SQLException("abort needs an executor");
    }
    if (endLoan()) {
      try {
        delegate.abort(executor);
      } finally {
        lender.backends.retire(backend, true);
      }
    }
  }

  @Override
  public boolean isClosed() throws SQLException {
    return returned || delegate.isClosed();
  }

  @Override
  public boolean isValid(int seconds) throws SQLException {
    if (returned) {
      return false;
    }
    boolean valid = super.isValid(seconds);
    if (!valid) {
      breakage = new SQLNonTransientConnectionException("its borrower found it invalid", "08006");
    }
    return valid;
  }

  @Override
  public DatabaseMetaData getMetaData() throws SQLException {
    return new MetaDataHandle(super.getMetaData(), this);
  }

  @Override
  public void commit() throws SQLException {
    super.commit();
    traces.uncommitted = false;
  }

  @Override
  public void rollback() throws SQLException {
    super.rollback();
    traces.uncommitted = false;
  }

  @Override
  public Savepoint setSavepoint() throws SQLException {
    ran(Residue.NONE);
    return super.setSavepoint();
  }

  @Override
  public Savepoint setSavepoint(String name) throws SQLException {
    ran(Residue.NONE);
    return super.setSavepoint(name);
  }

  /** An array's result set is the driver's own, and leads to its connection. */
  @Override
  public java.sql.Array createArrayOf(String type, Object[] elements) throws SQLException {
    ran(Residue.SESSION);
    return super.createArrayOf(type, elements);
  }

  @Override
  public void setReadOnly(boolean readOnly) throws SQLException {
    change(Attribute.READ_ONLY, readOnly);
  }

  @Override
  public void setTransactionIsolation(int level) throws SQLException {
    change(Attribute.ISOLATION, level);
  }

  @Override
  public void setCatalog(String catalog) throws SQLException {
    change(Attribute.CATALOG, catalog);
  }

  /** It always counts as a change: a schema's name says less than a search path does. */
  @Override
  public void setSchema(String schema) throws SQLException {
    ran(Residue.SESSION);
    traces.changed |= Attribute.SCHEMA.bit;
    super.setSchema(schema);
  }

  @Override
  public void setHoldability(int holdability) throws SQLException {
    change(Attribute.HOLDABILITY, holdability);
  }

  @Override
  public void setNetworkTimeout(Executor executor, int milliseconds) throws SQLException {
    traces.changed |= Attribute.NETWORK_TIMEOUT.bit;
    super.setNetworkTimeout(executor, milliseconds);
  }

  @Override
  public void setTypeMap(Map<String, Class<?>> types) throws SQLException {
    traces.changed |= Attribute.TYPE_MAP.bit;
    super.setTypeMap(types);
  }

  /** A copy, as with the client info: some drivers give out the map that they go on using. */
  @Override
  public @Nullable Map<String, Class<?>> getTypeMap() throws SQLException {
    return Attribute.copyOf(super.getTypeMap());
  }

  @Override
  public Properties getClientInfo() throws SQLException {
    return Attribute.copyOfInfo(super.getClientInfo());
  }

  @Override
  public void setClientInfo(String name, String value) throws SQLClientInfoException {
    changeClientInfo(() -> delegate.setClientInfo(name, value));
  }

  @Override
  public void setClientInfo(Properties info) throws SQLClientInfoException {
    changeClientInfo(() -> delegate.setClientInfo(info));
  }

  @Override
  public void setShardingKey(ShardingKey key) throws SQLException {
    ran(Residue.PERMANENT);
    super.setShardingKey(key);
  }

  @Override
  public void setShardingKey(ShardingKey key, ShardingKey superKey) throws SQLException {
    ran(Residue.PERMANENT);
    super.setShardingKey(key, superKey);
  }

  @Override
  public boolean setShardingKeyIfValid(ShardingKey key, int seconds) throws SQLException {
    ran(Residue.PERMANENT);
    return super.setShardingKeyIfValid(key, seconds);
  }

  @Override
  public boolean setShardingKeyIfValid(ShardingKey key, ShardingKey superKey, int seconds)
      throws SQLException {
    ran(Residue.PERMANENT);
    return super.setShardingKeyIfValid(key, superKey, seconds);
  }

  private void changeClientInfo(Backend.Work change) throws SQLClientInfoException {
    ran(Residue.SESSION);
    traces.changed |= Attribute.CLIENT_INFO.bit;
    enter();
    try {
      checkOpen();
      change.run();
    } catch (SQLException e) {
      throw failed(e) instanceof SQLClientInfoException own
          ? own
          : new SQLClientInfoException(e.getMessage(), e.getSQLState(), Map.of());
    } finally {
      leave();
    }
  }

  /** Frameworks put back what they change, and then there is nothing left to do. */
  private void change(Attribute attribute, @Nullable Object value) throws SQLException {
    traces.changed |= attribute.bit;
    enter();
    try {
      attribute.set(target(), value);
    } catch (SQLException e) {
      throw failed(e);
    } finally {
      leave();
    }
    if (backend.wasLentWith(attribute, value)) {
      traces.changed &= ~attribute.bit;
    }
  }
}
