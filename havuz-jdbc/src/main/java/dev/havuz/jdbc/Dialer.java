package dev.havuz.jdbc;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;

/** Gets connections from the driver. */
final class Dialer {
  private final HavuzConfig config;
  private final Source source;

  private interface Source {
    Connection connect() throws SQLException;
  }

  Dialer(HavuzConfig config) throws SQLException {
    this.config = config;
    DataSource given = config.getDataSource();
    String url = config.getJdbcUrl();
    if (given != null) {
      source =
          () ->
              config.getUsername() == null
                  ? given.getConnection()
                  : given.getConnection(config.getUsername(), config.getPassword());
    } else if (url != null) {
      Driver driver = driver(url);
      source = () -> connect(driver, url);
    } else {
      throw new SQLException(config.getPoolName() + " needs a jdbcUrl or a dataSource");
    }
  }

  Backend open() throws SQLException {
    Connection connection = source.connect();
    try {
      return new Backend(connection, config);
    } catch (Throwable e) {
      try (connection) {
        throw e;
      }
    }
  }

  private Driver driver(String url) throws SQLException {
    String name = config.getDriverClassName();
    if (name == null) {
      try {
        return DriverManager.getDriver(url);
      } catch (SQLException e) {
        throw Failures.passOn("no driver on the class path takes " + scheme(url), e);
      }
    }
    try {
      return load(name).asSubclass(Driver.class).getConstructor().newInstance();
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new SQLException("cannot load the driverClassName " + name, e);
    }
  }

  private static Class<?> load(String name) throws ClassNotFoundException {
    try {
      return Class.forName(name, true, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException e) {
      return Class.forName(name);
    }
  }

  private Connection connect(Driver driver, String url) throws SQLException {
    Properties properties = new Properties();
    if (config.isResetSession() && url.contains(":mariadb:")) {
      properties.put("useResetConnection", "true");
    }
    // Drivers ignore a value that is not a string.
    config.getDataSourceProperties().forEach((k, v) -> properties.put(k.toString(), v.toString()));
    if (config.getUsername() != null) {
      properties.put("user", config.getUsername());
    }
    if (config.getPassword() != null) {
      properties.put("password", config.getPassword());
    }
    Connection connection = driver.connect(url, properties);
    if (connection == null) {
      throw new SQLException(driver.getClass().getName() + " does not take " + scheme(url));
    }
    return connection;
  }

  /** The rest may hold a password. */
  private static String scheme(String url) {
    Matcher scheme = Pattern.compile("(jdbc:)?[\\w-]*:").matcher(url);
    return scheme.lookingAt() ? "URLs that start with " + scheme.group() : "this URL";
  }
}
