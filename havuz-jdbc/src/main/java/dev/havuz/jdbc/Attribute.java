package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** A part of a connection's state that JDBC can read and set. */
enum Attribute {
  READ_ONLY,
  ISOLATION,
  CATALOG,
  SCHEMA,
  HOLDABILITY,
  TYPE_MAP,
  CLIENT_INFO,
  NETWORK_TIMEOUT;

  final int bit = 1 << ordinal();

  @Nullable Object get(Connection connection) throws SQLException {
    return switch (this) {
      case READ_ONLY -> connection.isReadOnly();
      case ISOLATION -> connection.getTransactionIsolation();
      case CATALOG -> connection.getCatalog();
      case SCHEMA -> connection.getSchema();
      case HOLDABILITY -> connection.getHoldability();
      case TYPE_MAP -> copyOf(connection.getTypeMap());
      case CLIENT_INFO -> copyOfInfo(connection.getClientInfo());
      case NETWORK_TIMEOUT -> connection.getNetworkTimeout();
    };
  }

  @SuppressWarnings("unchecked")
  void set(Connection connection, @Nullable Object value) throws SQLException {
    switch (this) {
      case READ_ONLY -> connection.setReadOnly((Boolean) requireNonNull(value));
      case ISOLATION -> connection.setTransactionIsolation((Integer) requireNonNull(value));
      case CATALOG -> connection.setCatalog((String) value);
      case SCHEMA -> connection.setSchema((String) value);
      case HOLDABILITY -> connection.setHoldability((Integer) requireNonNull(value));
      case TYPE_MAP -> connection.setTypeMap(copyOf((Map<String, Class<?>>) value));
      case CLIENT_INFO -> connection.setClientInfo(copyOfInfo((Properties) value));
      case NETWORK_TIMEOUT ->
          connection.setNetworkTimeout(Runnable::run, (Integer) requireNonNull(value));
    }
  }

  static @Nullable Map<String, Class<?>> copyOf(@Nullable Map<String, Class<?>> types) {
    return types == null ? null : new HashMap<>(types);
  }

  static Properties copyOfInfo(@Nullable Properties info) {
    return info == null ? new Properties() : (Properties) info.clone();
  }
}
