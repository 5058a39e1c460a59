package dev.havuz.server.doctor;

import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One database on one host, while logged in to it as {@code user}. */
record Site(Visit visit, Database database, Host host, String user) implements AutoCloseable {
  /** Nothing that a user has defined can stand in for the catalog, and all names come qualified. */
  private static final Map<String, String> CATALOG_ONLY =
      Map.of(
          "search_path", "pg_catalog, pg_temp",
          "standard_conforming_strings", "on",
          "client_encoding", "UTF8",
          "jit", "off");

  record Row(List<@Nullable String> values) {
    /** Empty for NULL. */
    String text(int column) {
      return Objects.toString(values.get(column), "");
    }

    long number(int column) {
      return Long.parseLong(text(column));
    }

    boolean is(int column) {
      return text(column).equals("t");
    }
  }

  List<Row> ask(String sql, String... parameters) throws Visit.Failure {
    return visit.read(CATALOG_ONLY, sql, List.of(parameters)).stream().map(Row::new).toList();
  }

  static String describe(Database database, Host host) {
    return "database " + database.target().dbname() + " on " + host;
  }

  @Override
  public void close() {
    visit.close();
  }

  @Override
  public String toString() {
    return describe(database, host);
  }
}
