package apps;

import static apps.Support.expect;
import static apps.Support.sql;

import com.zaxxer.hikari.HikariDataSource;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import org.postgresql.PGConnection;
import org.postgresql.util.DriverInfo;

/** pgjdbc behind HikariCP. */
final class PgjdbcApp {
  private PgjdbcApp() {}

  static void run() throws Exception {
    System.out.println("version: " + DriverInfo.DRIVER_VERSION);
    try (HikariDataSource pool = Support.pool(Support.SHARED, Support.WORKERS)) {
      Support.together(
          Support.WORKERS,
          n -> {
            try (Connection db = pool.getConnection()) {
              tenant(db, n);
              transaction(db);
              copyAndFetch(db);
            }
          });
    }
    poolReset();
    try (HikariDataSource pool = Support.pool(Support.OWN, 2);
        Connection one = pool.getConnection();
        Connection other = pool.getConnection()) {
      cancel(one);
      listen(one, other);
    }
  }

  /** The driver prepares on the server from the fifth run on. */
  private static void tenant(Connection db, int n) throws SQLException {
    sql(db, "SET ROLE clerk_" + n);
    sql(db, "SET search_path = shop_" + n + ", public");
    sql(db, "SELECT set_config('app.tenant', ?, false)", "pgjdbc-" + n);
    for (int round = 0; round < Support.ROUNDS; round++) {
      sql(db, "INSERT INTO notes (body) VALUES (?)", "note " + round);
      String who = sql(db, "SELECT who FROM whoami WHERE body = ?", "note " + round);
      expect("identity", who, "clerk_%s shop_%s pgjdbc-%s".formatted(n, n, n));
    }
  }

  private static void transaction(Connection db) throws SQLException {
    db.setAutoCommit(false);
    try (PreparedStatement insert = db.prepareStatement("INSERT INTO notes (body) VALUES (?)")) {
      for (int i = 0; i < 100; i++) {
        insert.setString(1, "batch " + i);
        insert.addBatch();
      }
      insert.executeBatch();
    }
    Savepoint savepoint = db.setSavepoint();
    sql(db, "DELETE FROM notes");
    db.rollback(savepoint);
    db.setAutoCommit(true);
    expect("batch", sql(db, "SELECT count(*) FROM notes WHERE body LIKE 'batch%'"), "100");
  }

  private static void copyAndFetch(Connection db) throws Exception {
    sql(db, "CREATE TEMP TABLE staging (n int)");
    db.unwrap(PGConnection.class)
        .getCopyAPI()
        .copyIn("COPY staging FROM STDIN", new StringReader("1\n".repeat(1000)));
    db.setAutoCommit(false);
    int sum = 0;
    try (Statement statement = db.createStatement()) {
      statement.setFetchSize(64);
      for (ResultSet rows = statement.executeQuery("TABLE staging"); rows.next(); ) {
        sum += rows.getInt(1);
      }
    }
    db.setAutoCommit(true);
    sql(db, "DROP TABLE staging");
    expect("rows through a portal", sum, 1000);
  }

  /** HikariCP restores the isolation level, which the driver sets for the session. */
  private static void poolReset() throws SQLException {
    try (HikariDataSource pool = Support.pool(Support.SHARED, 1)) {
      try (Connection db = pool.getConnection()) {
        db.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
        expect("isolation", sql(db, "SHOW transaction_isolation"), "serializable");
      }
      try (Connection db = pool.getConnection()) {
        expect("isolation after reset", sql(db, "SHOW transaction_isolation"), "read committed");
      }
    }
  }

  private static void cancel(Connection db) {
    String state = "no error";
    try (Statement statement = db.createStatement()) {
      statement.setQueryTimeout(1);
      statement.execute("SELECT pg_sleep(30)");
    } catch (SQLException e) {
      state = e.getSQLState();
    }
    expect("query time-out", state, "57014");
  }

  private static void listen(Connection listener, Connection sender) throws SQLException {
    sql(listener, "LISTEN news");
    sql(sender, "SELECT pg_notify('news', ?)", "hello");
    var received = listener.unwrap(PGConnection.class).getNotifications(10_000);
    expect("notifications", received.length, 1);
    expect("payload", received[0].getParameter(), "hello");
  }
}
