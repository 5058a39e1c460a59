package dev.havuz.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.largeobject.LargeObject;
import org.postgresql.largeobject.LargeObjectManager;

/** The JDBC driver with its default settings, which include its statement cache. */
class PgjdbcTest {
  /** The driver turns to a named statement at the fifth run. */
  private static final int RUNS = 12;

  @AutoClose private final TestHavuz havuz = new TestHavuz().database("app", "pool_size=2").start();

  @BeforeEach
  void resetSchema() {
    SharedPostgres.resetSchema();
  }

  @Test
  void manyConnectionsShareTwoBackends() throws Exception {
    int clients = 8;
    ExecutorService threads = Executors.newFixedThreadPool(clients);
    try {
      List<Callable<Integer>> work =
          IntStream.range(0, clients)
              .<Callable<Integer>>mapToObj(n -> () -> insertAndCount(n))
              .toList();
      for (Future<Integer> count : threads.invokeAll(work)) {
        assertThat(count.get()).isEqualTo(RUNS);
      }
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  void aBatchFailsAsAWhole() throws SQLException {
    try (Connection connection = connect();
        PreparedStatement insert = connection.prepareStatement("INSERT INTO t VALUES (?)")) {
      for (int id = 50; id >= 3; id--) {
        insert.setInt(1, id);
        insert.addBatch();
      }
      assertThatThrownBy(insert::executeBatch).hasFieldOrPropertyWithValue("SQLState", "23505");
      assertThat(queryInt(connection, "SELECT count(*) FROM t")).isEqualTo(3);
    }
  }

  @Test
  void aFetchSizeReadsThroughAPortal() throws SQLException {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.setFetchSize(7);
      int sum = 0;
      try (ResultSet rows = statement.executeQuery("SELECT generate_series(1, 100)")) {
        while (rows.next()) {
          sum += rows.getInt(1);
        }
      }
      assertThat(sum).isEqualTo(5050);
    }
  }

  @Test
  void theStatementCacheRecoversFromDdl() throws SQLException {
    try (Connection connection = connect()) {
      for (int i = 0; i < RUNS; i++) {
        queryInt(connection, "SELECT * FROM t WHERE id = 2");
      }
      SharedPostgres.execute("ALTER TABLE t ADD extra int");
      assertThat(queryInt(connection, "SELECT * FROM t WHERE id = 2")).isEqualTo(2);
    }
  }

  @Test
  void copyBothWays() throws SQLException, IOException {
    try (Connection connection = connect()) {
      CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
      copy.copyIn("COPY t FROM STDIN", new StringReader("4\tdört\n"));
      StringWriter out = new StringWriter();
      copy.copyOut("COPY (SELECT * FROM t WHERE id > 2 ORDER BY id) TO STDOUT", out);
      assertThat(out).hasToString("3\tthree\n4\tdört\n");
    }
  }

  @Test
  void largeObjectsUseFunctionCalls() throws SQLException {
    byte[] content = "content ".repeat(10_000).getBytes(UTF_8);
    try (Connection connection = connect()) {
      connection.setAutoCommit(false);
      LargeObjectManager objects = connection.unwrap(PGConnection.class).getLargeObjectAPI();
      try (LargeObject object = objects.open(objects.createLO())) {
        object.write(content);
        object.seek(0);
        assertThat(object.read(content.length)).isEqualTo(content);
      }
      connection.rollback();
    }
  }

  @Test
  void cancelStopsAStatement() throws SQLException {
    try (Gate gate = new Gate();
        Connection connection = connect();
        Statement statement = connection.createStatement()) {
      FutureTask<Boolean> blocked = new FutureTask<>(() -> statement.execute(gate.query()));
      new Thread(blocked).start();
      gate.awaitWaiter();
      statement.cancel();
      assertThatThrownBy(blocked::get).cause().hasFieldOrPropertyWithValue("SQLState", "57014");
      assertThat(queryInt(connection, "SELECT 1")).isOne();
    }
  }

  /** Each connection gives the driver's statement names texts of its own. */
  private int insertAndCount(int client) throws SQLException {
    String insertion = "INSERT INTO t VALUES (?, 'client " + client + "')";
    String counting = "SELECT count(*) FROM t WHERE v = 'client " + client + "'";
    try (Connection connection = connect();
        PreparedStatement insert = connection.prepareStatement(insertion)) {
      connection.setAutoCommit(false);
      for (int i = 1; i <= RUNS; i++) {
        insert.setInt(1, 100 * (client + 1) + i);
        insert.executeUpdate();
        assertThat(queryInt(connection, counting)).isEqualTo(i);
        connection.commit();
      }
      return queryInt(connection, counting);
    }
  }

  private Connection connect() throws SQLException {
    String url = "jdbc:postgresql://" + ThrowawayPostgres.HOST + ":" + havuz.port() + "/app";
    return DriverManager.getConnection(url, SharedPostgres.USER, "");
  }

  private static int queryInt(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql);
        ResultSet rows = statement.executeQuery()) {
      assertThat(rows.next()).isTrue();
      return rows.getInt(1);
    }
  }
}
