package dev.havuz.jdbc;

import static dev.havuz.jdbc.PoolFixture.run;
import static dev.havuz.jdbc.PoolFixture.until;
import static dev.havuz.jdbc.PoolFixture.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.havuz.jdbc.Fence.Step;
import dev.havuz.testkit.FaultRelay;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** The wire under a real driver, with no pool, whose timer would choose the way for it. */
class WireTest {
  private static final String TENANT = "SELECT current_setting('app.tenant')";

  private final FaultRelay relay = FaultRelay.to(Postgres.SERVER.port());
  private final Connection connection =
      DriverManager.getConnection(Postgres.url(relay.port(), "postgres"), "postgres", "");
  private final List<String> refusals = new CopyOnWriteArrayList<>();

  WireTest() throws SQLException {}

  @BeforeAll
  static void createTable() {
    Postgres.SERVER.execute("CREATE TABLE wired (tenant text)");
  }

  @AfterEach
  void close() throws SQLException {
    connection.close();
    relay.close();
    Postgres.SERVER.execute("DELETE FROM wired");
  }

  /** A session with a tenant and a LISTEN, whose reset is due. */
  private Wire due(String lastStep) throws SQLException {
    Fence fence =
        new Fence(List.of(new Step("RESET ALL"), new Step("UNLISTEN *"), new Step(lastStep)));
    Wire wire = Pgjdbc.of(connection).orElseThrow().wire(fence, refusals::add).orElseThrow();
    run(connection, "SET app.tenant = 'acme'", "LISTEN wired");
    assertThat(wire.defer()).isTrue();
    return wire;
  }

  /** Each is another way from due to done. */
  private void insert(String way, Wire wire) throws Exception {
    String sql = "INSERT INTO wired " + TENANT;
    switch (way) {
      case "flushed" -> wire.flush();
      case "large" -> sql += " -- " + "x".repeat(100_000);
      case "transaction" -> connection.setAutoCommit(false);
      default -> {}
    }
    run(connection, sql);
    connection.setAutoCommit(true);
  }

  @Test
  void theRequestRunsBeforeAnyReplyHasComeBack() throws Exception {
    Wire wire = due("SELECT 1");
    relay.holdReplies();
    FutureTask<?> request =
        new FutureTask<>(
            () -> {
              insert("riding", wire);
              return null;
            });
    new Thread(request).start();
    until(() -> !Postgres.SERVER.execute("SELECT FROM wired").isEmpty());
    relay.release();
    request.get();
    assertThat(Postgres.value("SELECT tenant FROM wired")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"riding", "flushed", "large", "transaction"})
  void theDriverSeesNothingOfTheResetHoweverItsRepliesAreCut(String way) throws Exception {
    Wire wire = due("DO $$ BEGIN RAISE NOTICE '%', repeat('x', 9000); END $$");
    relay.fragmentReplies(() -> 3);
    Postgres.SERVER.execute("NOTIFY wired, 'secret'");
    insert(way, wire);
    assertThat(value(connection, "SELECT tenant FROM wired")).isEmpty();
    assertThat(connection.unwrap(PGConnection.class).getNotifications()).isEmpty();
    assertThat((Throwable) connection.getWarnings()).isNull();
    assertThat(wire.defer()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"riding", "flushed", "large", "transaction"})
  void nothingRunsAfterAResetThatFails(String way) throws Exception {
    String pid = value(connection, "SELECT pg_backend_pid()");
    Wire wire = due("SELECT 1 / 0");
    assertThatThrownBy(() -> insert(way, wire)).hasStackTraceContaining("nothing was run");
    assertThat(connection.isClosed()).isTrue();
    assertThat(refusals).containsExactly("division by zero");
    Postgres.awaitEnd(pid);
    assertThat(Postgres.SERVER.execute("SELECT FROM wired")).isEmpty();
  }

  @Test
  void aRequestThatFailsDoesNotUndoTheReset() throws Exception {
    due("SELECT 1");
    assertThatThrownBy(() -> run(connection, "SELECT 1 / 0")).hasMessageContaining("by zero");
    assertThat(value(connection, TENANT)).isEmpty();
    assertThat(refusals).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "VACUUM wired",
        "BEGIN ISOLATION LEVEL SERIALIZABLE",
        "DO $$ BEGIN COMMIT; END $$",
        "DISCARD ALL"
      })
  void whatMustComeFirstInItsTransactionStillDoes(String sql) throws Exception {
    due("SELECT 1");
    run(connection, sql);
    assertThat(value(connection, TENANT)).isEmpty();
  }

  @Test
  void aReadThatTimesOutUnderTheResetLosesNothing() throws Exception {
    due("SELECT 1");
    Postgres.SERVER.execute("NOTIFY wired, 'secret'");
    PGConnection driver = connection.unwrap(PGConnection.class);
    relay.holdRequests();
    assertThat(driver.getNotifications(20)).isEmpty();
    relay.release();
    assertThat(value(connection, TENANT)).isEmpty();
    assertThat(driver.getNotifications()).isEmpty();
  }

  @Test
  void noResetIsDeferredInATransactionOrACopy() throws Exception {
    Wire wire = due("SELECT 1");
    run(connection, "BEGIN");
    assertThat(wire.defer()).isFalse();
    run(connection, "ROLLBACK");
    connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY wired FROM STDIN");
    assertThat(wire.defer()).isFalse();
  }

  @Test
  void closingWaitsForNoReset() throws Exception {
    due("SELECT 1");
    relay.hold();
    connection.close();
    assertThat(connection.isClosed()).isTrue();
  }

  @Test
  void aServersFarewellIsSeenUnreadAndIsNoRefusal() throws Exception {
    String pid = value(connection, "SELECT pg_backend_pid()");
    Wire wire = due("SELECT 1");
    assertThat(wire.hasUnread()).isFalse();
    Postgres.SERVER.execute("SELECT pg_terminate_backend(" + pid + ")");
    until(wire::hasUnread);
    assertThatThrownBy(() -> value(connection, TENANT)).isInstanceOf(SQLException.class);
    assertThat(refusals).isEmpty();
  }

  @Test
  void aFenceGuardsOnlyAWholeRequestWithNoSyncInside() {
    assertThat(List.of("BES", "QBES", "Q")).allMatch(types -> guards(types, 0));
    assertThat(List.of("BESBES", "CSQ", "BE", "F", "")).noneMatch(types -> guards(types, 0));
    assertThat(guards("BEQ", 1)).isFalse();
  }

  private static boolean guards(String types, int bytesMissing) {
    ByteBuffer request = ByteBuffer.allocate(100);
    types.chars().forEach(type -> request.put((byte) type).putInt(6).putShort((short) 0));
    return Fence.guards(request.array(), 0, request.position() - bytesMissing);
  }
}
