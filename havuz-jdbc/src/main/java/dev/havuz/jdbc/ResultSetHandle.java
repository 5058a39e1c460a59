package dev.havuz.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A borrower's result set. */
final class ResultSetHandle extends ForwardingResultSet<ResultSet> {
  private final ConnectionHandle connection;

  /** Null for metadata and cursors, whose statement is the driver's own. */
  private @Nullable Statement statement;

  ResultSetHandle(ResultSet results, ConnectionHandle connection, @Nullable Statement statement) {
    super(results);
    this.connection = connection;
    this.statement = statement;
  }

  @Override
  ConnectionHandle connection() {
    return connection;
  }

  @Override
  public @Nullable Statement getStatement() throws SQLException {
    Statement drivers = target().getStatement();
    if (statement == null && drivers != null) {
      statement = connection.track(drivers);
    }
    return statement;
  }

  @Override
  public boolean isClosed() throws SQLException {
    return connection.isReturned() || super.isClosed();
  }

  @Override
  public void close() throws SQLException {
    if (!connection.isReturned()) {
      super.close();
    }
  }
}
