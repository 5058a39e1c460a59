package dev.havuz.bench.jdbc;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** A driver that does nothing, so that only the pool is measured. */
public final class StubDriver implements Driver {
  static final String URL = "jdbc:stub:";

  private static final ResultSet ROWS = stub(ResultSet.class);
  private static final PreparedStatement STATEMENT = stub(PreparedStatement.class);
  private static final DatabaseMetaData META_DATA = stub(DatabaseMetaData.class);

  private static <T> T stub(Class<T> type) {
    return type.cast(
        Proxy.newProxyInstance(
            StubDriver.class.getClassLoader(),
            new Class<?>[] {type},
            (self, method, arguments) -> answer(method)));
  }

  @SuppressWarnings("ReferenceEquality") // Method names are interned.
  private static @Nullable Object answer(Method method) {
    Class<?> type = method.getReturnType();
    if (type == boolean.class) {
      String name = method.getName();
      return name == "getAutoCommit" || name == "isValid" || name == "next";
    } else if (type == int.class) {
      return 0;
    } else if (type == ResultSet.class) {
      return ROWS;
    } else if (type == PreparedStatement.class) {
      return STATEMENT;
    }
    return type == DatabaseMetaData.class ? META_DATA : null;
  }

  @Override
  public Connection connect(String url, Properties properties) {
    return stub(Connection.class);
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.equals(URL);
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties properties) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException();
  }
}
