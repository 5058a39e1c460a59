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
import java.util.List;
import java.util.Optional;

/** Real clients. Those that run one query return its first value. */
final class Drivers {
  private Drivers() {}

  /** Finds one of PostgreSQL's programs, and skips the test where that is not installed. */
  static Path require(String name) {
    Optional<Path> program = SharedPostgres.server().program(name);
    assumeTrue(program.isPresent(), name + " is not installed");
    return program.get();
  }

  /** Runs a program that it {@link #require}s. */
  static String run(String name, String... arguments) {
    ProcessBuilder command = new ProcessBuilder(require(name).toString());
    command.command().addAll(List.of(arguments));
    command.environment().put("LC_ALL", "C");
    return Command.run(command, InputStream.nullInputStream());
  }

  /** {@code options} end the connection string. */
  static String psql(int port, String options, String sql) {
    String connection = "host=127.0.0.1 port=" + port + " dbname=app user=app " + options;
    return run("psql", "-XAtw", "-c", sql, connection).strip();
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
