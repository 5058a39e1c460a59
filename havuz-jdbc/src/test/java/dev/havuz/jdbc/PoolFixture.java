package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.slf4j.LoggerFactory;

/** A pool of one connection, its log, and threads to borrow from it. */
abstract class PoolFixture {
  private static final ch.qos.logback.classic.Logger LOG =
      (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(HavuzDataSource.class);

  final HavuzDataSource pool = new HavuzDataSource();
  final List<ILoggingEvent> log = new CopyOnWriteArrayList<>();
  final ExecutorService threads = Executors.newCachedThreadPool();
  private final AppenderBase<ILoggingEvent> appender =
      new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
          log.add(event);
        }
      };

  /** What a borrower does. */
  interface Use {
    void with(Connection connection) throws Exception;
  }

  @BeforeEach
  void listen() {
    pool.setMaximumPoolSize(1);
    // A busy machine must not make a healthy connection seem dead.
    pool.setValidationTimeout(30_000);
    appender.start();
    LOG.addAppender(appender);
  }

  @AfterEach
  void closePool() {
    pool.close();
    threads.shutdownNow();
    LOG.detachAppender(appender);
    assertThat(log).noneMatch(event -> event.getLevel() == ch.qos.logback.classic.Level.ERROR);
  }

  void borrow(Use use) throws Exception {
    try (Connection connection = pool.getConnection()) {
      use.with(connection);
    }
  }

  /** The value that a borrower of its own sees. */
  String ask(String sql) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return value(connection, sql);
    }
  }

  List<String> logged(String text) {
    return log.stream()
        .map(ILoggingEvent::getFormattedMessage)
        .filter(line -> line.contains(text))
        .toList();
  }

  HavuzPoolMXBean figures() {
    return pool.getPoolMXBean();
  }

  static void run(Connection connection, String... sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      for (String each : sql) {
        statement.execute(each);
      }
    }
  }

  static String value(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql);
        ResultSet rows = statement.executeQuery()) {
      assertThat(rows.next()).as(sql).isTrue();
      return rows.getString(1);
    }
  }

  static void until(Callable<Boolean> condition) {
    Awaitility.await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(60))
        .until(condition);
  }
}
