package dev.havuz.jdbc;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A method or a field of a driver that the pool is not compiled against. */
record DriverCall(Object receiver, Member member, List<Object> arguments) {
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

  /** A public method of what this returns. */
  DriverCall then(String name, Class<?>... parameters) throws SQLException {
    Class<?> type = member instanceof Method m ? m.getReturnType() : ((Field) member).getType();
    try {
      return new DriverCall(requireNonNull(call()), type.getMethod(name, parameters), List.of());
    } catch (NoSuchMethodException e) {
      throw new SQLFeatureNotSupportedException("this version of the driver lacks " + name, e);
    }
  }

  /** A field of what this returns, if this version has it and its module lets it be read. */
  Optional<DriverCall> field(String name) throws SQLException {
    Object owner = requireNonNull(call());
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name) && field.trySetAccessible()) {
          return Optional.of(new DriverCall(owner, field, List.of()));
        }
      }
    }
    return Optional.empty();
  }

  DriverCall with(Object argument) {
    return new DriverCall(receiver, member, List.of(argument));
  }

  @Nullable Object call() throws SQLException {
    try {
      return member instanceof Method method
          ? method.invoke(receiver, arguments.toArray())
          : ((Field) member).get(receiver);
    } catch (InvocationTargetException e) {
      throw Failures.passOn(member.getName() + " failed", e.getTargetException());
    } catch (IllegalAccessException e) {
      throw Failures.passOn("cannot reach " + member.getName(), e);
    }
  }
}
