package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static dev.havuz.server.e2e.harness.Script.script;
import static dev.havuz.testkit.wire.Frontend.TEXT;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.copyData;
import static dev.havuz.testkit.wire.Frontend.copyDone;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.execute;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.BackendMessage;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import io.netty.util.internal.PlatformDependent;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.junit.jupiter.api.Test;

class LargeMessageTest {
  private static final String UNIT = "0123456789";
  private static final int HUGE_UNITS = 20_000_000;
  private static final Bytes HUGE = Bytes.repeat(UNIT, HUGE_UNITS);

  /** Far below the 200 MB that a pooler would need if it held a message whole. */
  private static final long MEMORY_ALLOWANCE_BYTES = 64L << 20;

  @Test
  void messagesLargerThanAnyBuffer() {
    String text = UNIT.repeat(10_000);
    script()
        .query("SELECT '" + text + "'")
        .returns(text)
        .sync(parse("s", "SELECT $1 || '" + text + "'"))
        .sync(run("s", text))
        .returns(text + text)
        .query("DO $$ BEGIN RAISE NOTICE '" + text + "'; RAISE '" + text + "'; END $$")
        .fails("P0001")
        .verify();
  }

  @Test
  void aStatementNameAtTheEndOfALongQuery() {
    script()
        .sync(parse("s", "SELECT 1"))
        .query("/*" + UNIT.repeat(10_000) + "*/ DEALLOCATE s")
        .sync(run("s"))
        .fails("26000")
        .verify();
  }

  @Test
  void theMostParametersAndColumns() {
    int parameters = 65_535;
    int[] types = IntStream.generate(() -> 23).limit(parameters).toArray();
    String[] values = Collections.nCopies(parameters, "1").toArray(String[]::new);
    String columns = String.join(",", Collections.nCopies(1664, "$" + parameters));
    script()
        .fragmentSizes(() -> 4099)
        .sync(parse("s", "SELECT " + columns, types), describeStatement("s"))
        .sync(run("s", values))
        .replies("2DCZ")
        .verify();
  }

  @Test
  void aLargeStartupPacket() {
    script()
        .startup("TimeZone", "Asia/Tokyo")
        .startup("DateStyle", " ".repeat(9000) + "German")
        .query("SELECT date '2001-02-03'")
        .returns("03.02.2001")
        .verify();
  }

  @Test
  void aHugeParameterComesBackAsAHugeRow() {
    Bytes bind = bind("", "s", TEXT, List.of(HUGE), TEXT);
    Reply reply = streamed(parse("s", "SELECT $1::text"), bind, execute(""), sync());
    assertThat(reply.ofType('D').map(BackendMessage::checksum))
        .containsExactly(checksum(Bytes.int16(1), Bytes.int32((int) HUGE.length()), HUGE));
  }

  @Test
  void aHugeQuery() {
    Reply reply = streamed(query(Bytes.concat(Bytes.text("SELECT /*"), HUGE, Bytes.text("*/ 1"))));
    assertThat(reply.value()).isEqualTo("1");
  }

  @Test
  void hugeCopyDataBothWays() {
    SharedPostgres.resetSchema();
    SharedPostgres.execute("CREATE UNLOGGED TABLE wide (v text)");
    Bytes line = Bytes.concat(HUGE, Bytes.text("\n"));
    Reply reply =
        streamed(query("COPY wide FROM STDIN; COPY wide TO STDOUT"), copyData(line), copyDone());
    assertThat(reply.ofType('d').map(BackendMessage::checksum)).containsExactly(checksum(line));
  }

  @Test
  void aClientThatDoesNotReadHoldsBackOnlyItsOwnBackend() {
    try (TestHavuz havuz = new TestHavuz().start();
        WireClient slow = havuz.client().connect();
        WireClient other = havuz.client().connect()) {
      slow.send(query("SELECT repeat('x', 1000000) FROM generate_series(1, 200)"));
      await().during(Duration.ofMillis(300)).until(() -> serverWaitsFor("ClientWrite"));
      assertThat(other.query("SELECT 1").value()).isEqualTo("1");
      int rows = 0;
      while (slow.read().orElseThrow().type() != 'C') {
        rows++;
      }
      assertThat(rows).as("the description and the rows").isEqualTo(1 + 200);
    }
  }

  @Test
  void aServerThatDoesNotReadHoldsBackItsClient() {
    try (TestHavuz havuz = new TestHavuz().start();
        Gate gate = new Gate();
        WireClient client = havuz.client().connect()) {
      client.send(query(gate.query()));
      gate.awaitWaiter();
      client.assertStalls(Duration.ofSeconds(1), () -> client.send(copyData(HUGE)));
    }
  }

  /** Makes one request, and checks that the pooler did not gather any message of it. */
  private static Reply streamed(Bytes... request) {
    try (TestHavuz havuz = new TestHavuz().start();
        WireClient client = havuz.client().connect()) {
      long before = directMemoryBytes();
      CompletableFuture<Reply> reply = CompletableFuture.supplyAsync(() -> client.request(request));
      await()
          .atMost(Duration.ofSeconds(100))
          .failFast(
              () -> assertThat(directMemoryBytes() - before).isLessThan(MEMORY_ALLOWANCE_BYTES))
          .until(reply::isDone);
      return reply.join().orThrow();
    }
  }

  /** Netty counts by itself what it allocates behind the JDK's back. */
  private static long directMemoryBytes() {
    return Math.max(0, PlatformDependent.usedDirectMemory())
        + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .mapToLong(BufferPoolMXBean::getMemoryUsed)
            .sum();
  }

  private static boolean serverWaitsFor(String event) {
    String waiting = "SELECT FROM pg_stat_activity WHERE wait_event = '" + event + "'";
    return !SharedPostgres.execute(waiting).rows().isEmpty();
  }

  private static long checksum(Bytes... parts) {
    try (CheckedOutputStream out =
        new CheckedOutputStream(OutputStream.nullOutputStream(), new CRC32())) {
      Bytes.concat(parts).writeTo(out);
      return out.getChecksum().getValue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
