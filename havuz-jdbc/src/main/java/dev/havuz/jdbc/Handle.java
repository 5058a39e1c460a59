package dev.havuz.jdbc;

import java.sql.Blob;
import java.sql.Clob;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a borrower and an object of the driver's. It goes dead with its connection's
 * handle, and notes what the next borrower must be spared. The build generates the {@code
 * Forwarding} classes, which call these hooks.
 */
abstract class Handle<T extends Wrapper> implements Wrapper {
  final T delegate;

  Handle(T delegate) {
    this.delegate = delegate;
  }

  abstract ConnectionHandle connection();

  /** The driver's object, if the loan still lasts. */
  T target() throws SQLException {
    connection().checkOpen();
    return delegate;
  }

  /** As {@link #target}, for a call that may run any SQL. {@link #finished} follows. */
  T running() throws SQLException {
    connection().ran(Residue.SESSION);
    return target();
  }

  T running(String sql) throws SQLException {
    return running();
  }

  void finished() {}

  final SQLException failed(SQLException failure) {
    connection().noteFailure(failure);
    return failure;
  }

  @Nullable ResultSet results(@Nullable ResultSet results) {
    return results == null ? null : new ResultSetHandle(results, connection(), null);
  }

  /** A value may be a cursor or a large object, which lead to the connection. */
  final <V> @Nullable V value(@Nullable V value, Class<V> type) {
    Object handle;
    if (value instanceof ResultSet cursor) {
      handle = new ResultSetHandle(cursor, connection(), null);
    } else if (connection().backend.session.hasLiveLargeObjects()
        && (value instanceof Blob || value instanceof Clob)) {
      handle = LargeObjects.guard(value, connection());
    } else {
      return value;
    }
    if (type.isInstance(handle)) {
      return type.cast(handle);
    }
    connection().unwrapped();
    return value;
  }

  @Override
  public final <W> W unwrap(Class<W> type) throws SQLException {
    T target = target();
    if (type.isInstance(this)) {
      return type.cast(this);
    }
    W inner = type.isInstance(target) ? type.cast(target) : target.unwrap(type);
    connection().unwrapped();
    return inner;
  }

  @Override
  public final boolean isWrapperFor(Class<?> type) throws SQLException {
    T target = target();
    return type.isInstance(this) || type.isInstance(target) || target.isWrapperFor(type);
  }

  /** Drivers show a statement's SQL here, and logging relies on it. */
  @Override
  public String toString() {
    return delegate.toString();
  }
}
