package dev.havuz.jdbc;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A borrower's statement. */
class StatementHandle<T extends Statement> extends ForwardingStatement<T> {
  private static final VarHandle EXECUTING =
      Fields.of(MethodHandles.lookup(), "executing", boolean.class);

  /** A prepared statement. */
  static final class Prepared extends ForwardingPreparedStatement<PreparedStatement> {
    Prepared(PreparedStatement statement) {
      super(statement);
    }
  }

  /** A callable statement. */
  static final class Call extends ForwardingCallableStatement<CallableStatement> {
    Call(CallableStatement statement) {
      super(statement);
    }
  }

  @SuppressWarnings("NullAway.Init")
  private ConnectionHandle connection;

  private Residue residue = Residue.NONE;
  private @Nullable ResultSetHandle lastResults;

  /**
   * Set before the loan is checked, and read after the loan is ended. So SQL that races with
   * another thread's close is either refused or noticed, and never follows the reset.
   */
  private volatile boolean executing;

  StatementHandle(T statement) {
    super(statement);
  }

  /** Completes construction, with what the SQL that it was prepared with may leave. */
  final void belongTo(ConnectionHandle connection, Residue residue) {
    this.connection = connection;
    this.residue = residue;
  }

  final boolean isExecuting() {
    return executing;
  }

  @Override
  final ConnectionHandle connection() {
    return connection;
  }

  @Override
  final T running() throws SQLException {
    connection.ran(residue);
    executing = true;
    return target();
  }

  @Override
  final T running(String sql) throws SQLException {
    // Kept, since a batch runs later.
    residue = residue.and(connection.residueOf(sql));
    return running();
  }

  @Override
  final void finished() {
    EXECUTING.setRelease(this, false);
  }

  /** Frameworks keep result sets in maps, so the same one keeps the same handle. */
  @Override
  @SuppressWarnings("ReferenceEquality")
  final @Nullable ResultSet results(@Nullable ResultSet results) {
    if (results == null) {
      return null;
    }
    if (lastResults == null || lastResults.delegate != results) {
      lastResults = new ResultSetHandle(results, connection, this);
    }
    return lastResults;
  }

  @Override
  public final Connection getConnection() {
    return connection;
  }

  @Override
  public final boolean isClosed() throws SQLException {
    return connection.isReturned() || super.isClosed();
  }

  @Override
  public final void close() throws SQLException {
    if (!connection.isReturned()) {
      super.close();
      // One that another thread is still running stays in sight.
      if (!executing) {
        connection.statements.remove(this);
      }
    }
  }
}
