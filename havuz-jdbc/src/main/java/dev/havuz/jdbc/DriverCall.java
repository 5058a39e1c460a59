package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A method of a driver that the pool is not compiled against. */
record DriverCall(Object receiver, Method method, List<Object> arguments) {
  /** Finds a method of the connection, if it is or wraps a {@code type}. */
  static Optional<DriverCall> find(Connection connection, String type, String name)
      throws SQLException {
    for (ClassLoader loader :
        Arrays.asList(
            connection.getClass().getClassLoader(),
            Thread.currentThread().getContextClassLoader())) {
      try {
        Class<?> known = Class.forName(type, false, loader);
        if (connection.isWrapperFor(known)) {
          return Optional.of(
              new DriverCall(connection.unwrap(known), known.getMethod(name), List.of()));
        }
      } catch (ClassNotFoundException | NoSuchMethodException e) {
        // Another driver, or a wrapper's loader.
      }
    }
    return Optional.empty();
  }

  /** A method of what this one returns. */
  DriverCall then(String name, Class<?>... parameters) throws SQLException {
    try {
      return new DriverCall(
          requireNonNull(call()), method.getReturnType().getMethod(name, parameters), List.of());
    } catch (NoSuchMethodException e) {
      throw new SQLFeatureNotSupportedException("this version of the driver lacks " + name, e);
    }
  }

  DriverCall with(Object argument) {
    return new DriverCall(receiver, method, List.of(argument));
  }

  @Nullable Object call() throws SQLException {
    try {
      return method.invoke(receiver, arguments.toArray());
    } catch (InvocationTargetException e) {
      throw Failures.passOn(method.getName() + " failed", e.getTargetException());
    } catch (IllegalAccessException e) {
      throw Failures.passOn("cannot call " + method.getName(), e);
    }
  }
}
