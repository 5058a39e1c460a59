package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What the pool needs of PostgreSQL's driver, and JDBC does not give. */
final class Pgjdbc {
  private static final String PUBLIC = "org.postgresql.PGConnection";

  private final Connection connection;
  private final DriverCall executor;
  private final DriverCall notifications;
  private final DriverCall transactionState;
  private final Optional<DriverCall> copy;
  private final Optional<DriverCall> reported;

  private Pgjdbc(Connection connection, DriverCall executor) throws SQLException {
    this.connection = connection;
    this.executor = executor;
    notifications = executor.then("getNotifications");
    transactionState = executor.then("getTransactionState");
    copy = executor.field("lockedFor");
    reported = DriverCall.find(connection, PUBLIC, "getParameterStatuses");
  }

  /** Empty for another driver. */
  static Optional<Pgjdbc> of(Connection connection) throws SQLException {
    Optional<DriverCall> executor =
        DriverCall.find(connection, "org.postgresql.core.BaseConnection", "getQueryExecutor");
    return executor.isEmpty()
        ? Optional.empty()
        : Optional.of(new Pgjdbc(connection, executor.get()));
  }

  boolean isInTransaction() throws SQLException {
    return !String.valueOf(transactionState.call()).equals("IDLE");
  }

  boolean mayBeCopying() throws SQLException {
    return copy.isEmpty() || copy.get().call() != null;
  }

  void dropNotifications() throws SQLException {
    notifications.call();
  }

  /** The values of the settings that the server reports. Only where there is a {@link #wire}. */
  Collection<?> reportedValues() throws SQLException {
    return ((Map<?, ?>) requireNonNull(reported.orElseThrow().call())).values();
  }

  /** Puts a wire under the idle driver, if its version and its options allow that. */
  Optional<Wire> wire(Fence fence, Consumer<String> onRefusal) throws SQLException {
    Optional<DriverCall> found = executor.field("pgStream");
    // Who turns the driver's named statements off may have a proxy that cannot take them.
    if (found.isEmpty()
        || reported.isEmpty()
        || option("getPrepareThreshold").equals("0")
        || option("getPreferQueryMode").equals("SIMPLE")) {
      return Optional.empty();
    }
    DriverCall stream = found.get();
    try {
      if (Boolean.TRUE.equals(stream.then("isGssEncrypted").call())) {
        return Optional.empty();
      }
      Socket socket = (Socket) requireNonNull(stream.then("getSocket").call());
      Wire wire = new Wire(socket, fence, onRefusal);
      stream.then("changeSocket", Socket.class).with(new WireSocket(socket, wire)).call();
      // The driver has a new buffer now, which would ignore the socket's time-out.
      Attribute.NETWORK_TIMEOUT.set(connection, connection.getNetworkTimeout());
      return Optional.of(wire);
    } catch (SQLFeatureNotSupportedException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw new SQLException("its socket has failed", "08006", e);
    }
  }

  private String option(String getter) throws SQLException {
    return String.valueOf(DriverCall.find(connection, PUBLIC, getter).orElseThrow().call());
  }
}
