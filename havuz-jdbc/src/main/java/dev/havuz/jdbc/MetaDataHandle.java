package dev.havuz.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;

/** A borrower's database metadata. */
final class MetaDataHandle extends ForwardingDatabaseMetaData<DatabaseMetaData> {
  private final ConnectionHandle connection;

  MetaDataHandle(DatabaseMetaData metaData, ConnectionHandle connection) {
    super(metaData);
    this.connection = connection;
  }

  @Override
  ConnectionHandle connection() {
    return connection;
  }

  @Override
  public Connection getConnection() {
    return connection;
  }
}
