package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.testkit.process.ThrowawayMariaDb;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** The hand-over on MariaDB, through its own driver and MySQL's, in both ways of preparing. */
@ParameterizedClass
@CsvSource({"mariadb, false", "mariadb, true", "mysql, false", "mysql, true"})
class MariaDbHandoverTest extends PoolFixture {
  private static final String ID = "SELECT CONNECTION_ID()";
  private static final String STATE =
      """
      SELECT CONCAT_WS(' | ', @tenant, CURRENT_ROLE(), DATABASE(), IS_FREE_LOCK('job'),
        LAST_INSERT_ID(), @@sql_mode, @@time_zone, @@autocommit, @@tx_isolation, @@tx_read_only,
        @@character_set_client, @@character_set_results, @@collation_connection, @@wait_timeout,
        @@foreign_key_checks, (SELECT COUNT(*) FROM shop.orders))""";

  private static ThrowawayMariaDb server;

  private final String driver;
  private final boolean serverPrepares;

  MariaDbHandoverTest(String driver, boolean serverPrepares) {
    this.driver = driver;
    this.serverPrepares = serverPrepares;
  }

  @BeforeAll
  static void startServer() throws SQLException {
    if (!ThrowawayMariaDb.isInstalled() && !Boolean.getBoolean("havuz.requireMariaDb")) {
      String reason = "Skipping the MariaDB tests: mariadbd is not installed";
      System.err.println(reason);
      assumeTrue(false, reason);
    }
    server = ThrowawayMariaDb.start();
    try (Connection root = root()) {
      run(
          root,
          "CREATE DATABASE shop",
          "CREATE DATABASE other",
          "USE shop",
          "CREATE TABLE orders (id int)",
          "CREATE USER app@'127.0.0.1' IDENTIFIED BY 'secret'",
          "GRANT ALL ON shop.* TO app@'127.0.0.1'",
          "GRANT ALL ON other.* TO app@'127.0.0.1'",
          "CREATE ROLE clerk",
          "GRANT clerk TO app@'127.0.0.1'",
          "CREATE USER staff@'127.0.0.1' IDENTIFIED BY 'secret'",
          "GRANT SELECT ON shop.* TO clerk",
          "GRANT clerk TO staff@'127.0.0.1'",
          "SET DEFAULT ROLE clerk FOR staff@'127.0.0.1'",
          "CREATE FUNCTION soil() RETURNS int BEGIN SET @tenant = 'acme'; DO GET_LOCK('job', 0);"
              + " SET time_zone = '+09:00'; RETURN 1; END",
          "CREATE VIEW innocent AS SELECT soil()",
          "CREATE PROCEDURE half_done() BEGIN START TRANSACTION; INSERT INTO orders VALUES (1);"
              + " SIGNAL SQLSTATE '45000'; END");
    }
  }

  @AfterAll
  static void stopServer() {
    if (server != null) {
      server.close();
    }
  }

  private static Connection root() throws SQLException {
    return DriverManager.getConnection(
        "jdbc:mariadb://127.0.0.1:" + server.port() + "?user=root&sslMode=DISABLED");
  }

  private String url(String rest) {
    return "jdbc:" + driver + "://127.0.0.1:" + server.port() + "/" + rest;
  }

  @BeforeEach
  void connect() {
    pool.setJdbcUrl(url("shop"));
    pool.setUsername("app");
    pool.setPassword("secret");
    pool.addDataSourceProperty("useServerPrepStmts", serverPrepares);
    pool.addDataSourceProperty("cachePrepStmts", true);
    pool.addDataSourceProperty("sslMode", "DISABLED");
  }

  @Test
  void whatSqlLeftIsGone() throws Exception {
    String id = ask(ID);
    String clean = ask(STATE);
    for (String script :
        List.of(
            "SET @tenant = 'acme'",
            "SET ROLE clerk",
            "USE other",
            "DO GET_LOCK('job', 0)",
            "DO LAST_INSERT_ID(7)",
            "SET sql_mode = 'ANSI', foreign_key_checks = 0",
            "SET collation_connection = latin1_bin",
            "SET SESSION TRANSACTION READ ONLY",
            "CREATE TEMPORARY TABLE orders AS SELECT 1 AS id",
            "BEGIN; INSERT INTO orders VALUES (1)",
            "SET autocommit = 0; INSERT INTO orders VALUES (1)",
            "SET autocommit = 0; LOCK TABLES orders WRITE; INSERT INTO orders VALUES (1)",
            "SELECT * FROM innocent")) {
      borrow(
          connection -> {
            run(connection, script.split(";"));
            assertThat(value(connection, STATE)).as(script).isNotEqualTo(clean);
          });
      assertThat(ask(STATE)).as(script).isEqualTo(clean);
      assertThat(ask(ID)).as(script).isEqualTo(id);
    }
  }

  @Test
  void aResetConnectionEqualsANewOne() throws Exception {
    pool.setJdbcUrl(url("shop?sessionVariables=wait_timeout=777,time_zone='-03:00'"));
    try (Connection fresh =
        DriverManager.getConnection(pool.getJdbcUrl() + "&sslMode=DISABLED", "app", "secret")) {
      ask("SELECT soil()");
      assertThat(ask(STATE)).isEqualTo(value(fresh, STATE)).contains("777", "-03:00");
      assertThat(ask("SELECT 'şğ\uD83C\uDF0A'")).isEqualTo("şğ\uD83C\uDF0A");
    }
  }

  @Test
  void aTransactionThatAFailedProcedureBeganIsNotCommitted() throws Exception {
    for (boolean autoCommit : List.of(true, false)) {
      borrow(
          connection -> {
            connection.setAutoCommit(autoCommit);
            assertThatThrownBy(() -> run(connection, "CALL half_done()"))
                .isInstanceOf(SQLException.class);
          });
      assertThat(ask("SELECT COUNT(*) FROM orders")).isEqualTo("0");
    }
  }

  @Test
  void initSqlAndConfiguredStateHold() throws Exception {
    pool.setConnectionInitSql("SET @tenant = 'home'");
    pool.setCatalog("other");
    pool.setAutoCommit(false);
    pool.setReadOnly(true);
    pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
    String id = ask(ID);
    String clean = ask(STATE);
    assertThat(clean).contains("home", "other", "READ-COMMITTED");
    List<Use> changes =
        List.of(
            connection ->
                run(connection, "SET @tenant = 1, tx_isolation = 'SERIALIZABLE'", "USE shop"),
            connection -> {
              connection.setAutoCommit(true);
              connection.setReadOnly(false);
              connection.setCatalog("shop");
              connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            });
    for (Use change : changes) {
      borrow(change);
      borrow(
          connection -> {
            assertThat(connection.getAutoCommit()).isFalse();
            assertThat(connection.isReadOnly()).isTrue();
            assertThat(connection.getCatalog()).isEqualTo("other");
            assertThat(connection.getTransactionIsolation())
                .isEqualTo(Connection.TRANSACTION_READ_COMMITTED);
            assertThat(connection.getNetworkTimeout()).isZero();
            assertThat(value(connection, STATE)).isEqualTo(clean);
          });
    }
    assertThat(ask(ID)).isEqualTo(id);
  }

  @Test
  void aDefaultRoleHolds() throws Exception {
    pool.setUsername("staff");
    String id = ask(ID);
    borrow(connection -> run(connection, "SET ROLE NONE"));
    assertThat(ask("SELECT CURRENT_ROLE()")).contains("clerk");
    assertThat(ask(ID)).isEqualTo(id);
  }

  @Test
  void aDatabaseThatCannotBeLeftEndsItsConnection() throws Exception {
    pool.setJdbcUrl(url(""));
    borrow(connection -> run(connection, "USE shop"));
    assertThat(ask("SELECT DATABASE()")).isNull();
    borrow(connection -> connection.setCatalog("shop"));
    assertThat(ask("SELECT DATABASE()")).isNull();
  }

  @Test
  void aDriverThatWillNotResetHasItsConnectionsReplaced() throws Exception {
    pool.setJdbcUrl(url("shop?useResetConnection=false&paranoid=true"));
    borrow(connection -> run(connection, "SET @tenant = 'acme'"));
    assertThat(ask("SELECT @tenant")).isNull();
    assertThat(logged("does not reset")).hasSize(1);
  }

  @Test
  void aConnectionIsRetiredBeforeTheServersIdleTimeout() throws Exception {
    pool.setConnectionInitSql("SET wait_timeout = 2");
    String id = ask(ID);
    try (Connection root = root()) {
      String newer =
          "SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'app' AND id > ";
      until(() -> !value(root, newer + id).equals("0"));
    }
  }

  @Test
  void itOutlivesARestart() throws Exception {
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          run(connection, "INSERT INTO orders VALUES (1)");
          server.restart();
          assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);
        });
    assertThat(ask("SELECT COUNT(*) FROM orders")).isEqualTo("0");
  }
}
