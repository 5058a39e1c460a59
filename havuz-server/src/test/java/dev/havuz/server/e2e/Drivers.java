package dev.havuz.server.e2e;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.testkit.Command;
import java.io.InputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;

/** Runs one query through libpq or pgjdbc, and returns its first value. */
final class Drivers {
  private Drivers() {}

  /** Skips the test where psql is not installed. {@code options} end the connection string. */
  static String psql(int port, String options, String sql) {
    Optional<Path> psql = SharedPostgres.server().program("psql");
    assumeTrue(psql.isPresent(), "psql is not installed");
    String connection = "host=127.0.0.1 port=" + port + " dbname=app user=app " + options;
    ProcessBuilder command =
        new ProcessBuilder(psql.get().toString(), "-XAtw", "-c", sql, connection);
    command.environment().put("LC_ALL", "C");
    return Command.run(command, InputStream.nullInputStream()).strip();
  }

  /** {@code parameters} end the URL. */
  static String jdbc(int port, String parameters, String sql) throws SQLException {
    String url = "jdbc:postgresql://127.0.0.1:" + port + "/app?" + parameters;
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      rows.next();
      return rows.getString(1);
    }
  }
}
