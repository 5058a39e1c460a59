package apps;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

final class Support {
  static final int WORKERS = 4;
  static final int ROUNDS = 12;
  static final String SHARED = System.getenv("PGDATABASE");
  static final String OWN = System.getenv("OWN_DATABASE");

  private Support() {}

  interface Worker {
    void run(int n) throws Exception;
  }

  static HikariDataSource pool(String database, int size) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(
        "jdbc:postgresql://%s:%s/%s"
            .formatted(System.getenv("PGHOST"), System.getenv("PGPORT"), database));
    pool.setUsername(System.getenv("PGUSER"));
    pool.setPassword(System.getenv("PGPASSWORD"));
    pool.setMaximumPoolSize(size);
    return pool;
  }

  static void together(int count, Worker worker) throws Exception {
    List<Callable<Void>> tasks =
        IntStream.range(0, count)
            .<Callable<Void>>mapToObj(
                n ->
                    () -> {
                      worker.run(n);
                      return null;
                    })
            .toList();
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      for (Future<Void> task : threads.invokeAll(tasks)) {
        task.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  /** Runs SQL, and returns the first value as text if there is one. */
  static String sql(Connection db, String sql, Object... parameters) throws SQLException {
    try (PreparedStatement statement = db.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(i + 1, parameters[i]);
      }
      ResultSet rows = statement.execute() ? statement.getResultSet() : null;
      return rows != null && rows.next() ? rows.getString(1) : null;
    }
  }

  static void expect(String what, Object got, Object wanted) {
    if (!Objects.equals(got, wanted)) {
      throw new AssertionError("%s: got %s, wanted %s".formatted(what, got, wanted));
    }
  }
}
