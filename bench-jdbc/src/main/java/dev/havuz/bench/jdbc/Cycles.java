package dev.havuz.bench.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** What is measured. {@link JdbcBench} gives the parameters. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class Cycles {

  @Param("HAVUZ")
  public Contender contender;

  @Param(StubDriver.URL)
  public String url;

  @Param("10")
  public int size;

  /** How many cycles each virtual thread runs. */
  @Param("1")
  public int repeats;

  @Param("1")
  public int virtualThreads;

  private DataSource pool;

  /** A connection that a thread keeps. */
  @State(Scope.Thread)
  public static class Held {
    Connection connection;

    @Setup
    public void borrow(Cycles cycles) throws SQLException {
      connection = cycles.pool.getConnection();
    }
  }

  /** Fills the pool, so that no connection is opened while the clock runs. */
  @Setup
  public void open() throws SQLException {
    pool = contender.open(url, size);
    List<Connection> all = new ArrayList<>();
    while (all.size() < size) {
      all.add(pool.getConnection());
    }
    for (Connection connection : all) {
      connection.close();
    }
  }

  @TearDown
  public void close() throws Exception {
    ((AutoCloseable) pool).close();
  }

  @Benchmark
  public Connection borrow() throws SQLException {
    Connection connection = pool.getConnection();
    connection.close();
    return connection;
  }

  @Benchmark
  public int statement(Held held) throws SQLException {
    return read(held.connection);
  }

  @Benchmark
  public int request() throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return read(connection);
    }
  }

  @Benchmark
  public void transaction() throws SQLException {
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      for (int i = 0; i < 5; i++) {
        read(connection);
      }
      connection.commit();
      connection.setAutoCommit(true);
    }
  }

  @Benchmark
  public void borrowVirtual() throws Exception {
    onVirtualThreads(this::borrow);
  }

  @Benchmark
  public void requestVirtual() throws Exception {
    onVirtualThreads(this::request);
  }

  /** Each thread borrows once, for all its cycles. */
  @Benchmark
  public void statementVirtual() throws Exception {
    inEachVirtualThread(
        () -> {
          try (Connection connection = pool.getConnection()) {
            return repeat(() -> read(connection));
          }
        });
  }

  private static int read(Connection connection) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement("SELECT balance FROM accounts WHERE id = ?")) {
      statement.setInt(1, 1 + ThreadLocalRandom.current().nextInt(JdbcBench.ACCOUNTS));
      try (ResultSet rows = statement.executeQuery()) {
        rows.next();
        return rows.getInt(1);
      }
    }
  }

  private void onVirtualThreads(Callable<?> cycle) throws Exception {
    inEachVirtualThread(() -> repeat(cycle));
  }

  private Object repeat(Callable<?> cycle) throws Exception {
    Object last = cycle.call();
    for (int i = 1; i < repeats; i++) {
      last = cycle.call();
    }
    return last;
  }

  /** JMH's own virtual workers never yield, so no more of them would run than there are cores. */
  private void inEachVirtualThread(Callable<Object> task) throws Exception {
    ExecutorService threads =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    for (Future<?> thread : threads.invokeAll(Collections.nCopies(virtualThreads, task))) {
      thread.get();
    }
    threads.shutdown();
  }
}
