package dev.havuz.server.e2e;

import static dev.havuz.testkit.wire.Bytes.concat;
import static dev.havuz.testkit.wire.Bytes.cstring;
import static dev.havuz.testkit.wire.Bytes.int16;
import static dev.havuz.testkit.wire.Bytes.int32;
import static dev.havuz.testkit.wire.Bytes.int8;
import static dev.havuz.testkit.wire.Bytes.repeat;
import static dev.havuz.testkit.wire.Bytes.text;
import static dev.havuz.testkit.wire.Frontend.TEXT;
import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.message;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.password;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A faulty client is told what PostgreSQL would tell it, and nobody else notices. */
class FaultyMessageTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().database("app", "pool_size=1").start();
  @AutoClose private final WireClient bystander = havuz.client().connect();

  /** The wording is left out: it says where the parser was, which is each server's own affair. */
  private record Outcome(String severity, String sqlState, boolean disconnected) {}

  static Stream<Named<Bytes>> faults() {
    Bytes unnamed = cstring("");
    Bytes none = int16(0);
    return Stream.of(
        named("an unknown type", message('?')),
        named("a password after the login", password("late")),
        named("a Query without its terminator", message('Q', text("SELECT 1"))),
        named("a Query with bytes left over", message('Q', cstring("SELECT 1"), text("x"))),
        named("a Query that is not UTF-8", message('Q', int8(0xff), int8(0))),
        named("an empty Parse", synced(message('P'))),
        named("a Parse without types", synced(message('P', cstring("x"), cstring("SELECT 1")))),
        named(
            "a Parse short of types",
            synced(message('P', cstring("x"), cstring("SELECT 1"), int16(3)))),
        named("a Bind without a statement", synced(message('B', unnamed, text("s")))),
        named(
            "a Bind short of values",
            synced(message('B', unnamed, cstring("s"), none, int16(1), int32(99)))),
        named(
            "a Bind with a negative length",
            synced(message('B', unnamed, cstring("s"), none, int16(1), int32(-2), none))),
        named("a Bind with an unknown format", synced(bind("", "s", 7, List.of(text("1")), TEXT))),
        named("a Describe of an unknown kind", synced(message('D', int8('X'), cstring("s")))),
        named("an empty Describe", synced(message('D'))),
        named("a Close of an unknown kind", synced(message('C', int8('X'), cstring("s")))),
        named("a Close without its terminator", synced(message('C', int8('S'), text("s")))),
        named("an Execute without a limit", synced(bind("", "s", "1"), message('E', unnamed))),
        named("a short FunctionCall", message('F', none)));
  }

  @ParameterizedTest
  @MethodSource("faults")
  void getsWhatPostgresGives(Bytes fault) {
    Outcome direct = outcome(SharedPostgres.direct(), fault);
    assertUnhurtBy(() -> assertThat(outcome(havuz.client(), fault)).isEqualTo(direct));
  }

  /** PostgreSQL only logs this one, but a client is better off being told. */
  @ParameterizedTest
  @ValueSource(ints = {3, -1, Integer.MIN_VALUE})
  void anImpossibleLengthIsAProtocolViolation(int length) {
    Bytes fault = concat(int8('Q'), int32(length));
    assertUnhurtBy(
        () ->
            assertThat(outcome(havuz.client(), fault))
                .isEqualTo(new Outcome("FATAL", "08P01", true)));
  }

  @Test
  void aQueryInTheMiddleOfACopy() {
    SharedPostgres.resetSchema();
    Bytes fault = concat(query("COPY t FROM STDIN"), query("SELECT 1"));
    assertUnhurtBy(() -> assertThat(outcome(havuz.client(), fault).sqlState()).isEqualTo("08P01"));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 10, 1_000_000})
  void aClientThatVanishesInTheMiddleOfAMessage(int sentBytes) {
    assertUnhurtBy(
        () -> {
          try (WireClient client = havuz.client().connect()) {
            client.query("BEGIN; SELECT 1").orThrow();
            client.send(int8('Q'), int32(2_000_000), repeat(" ", sentBytes));
          }
        });
  }

  @Test
  void aClientThatVanishesInTheMiddleOfAResult() {
    assertUnhurtBy(
        () -> {
          try (WireClient client = havuz.client().connect()) {
            client.send(query("SELECT repeat('x', 1000) FROM generate_series(1, 50000)"));
            assertThat(client.read().orElseThrow().type()).isEqualTo('T');
          }
        });
  }

  private void assertUnhurtBy(Runnable fault) {
    bystander.request(parse("s", "SELECT 'unhurt'"), sync()).orThrow();
    fault.run();
    Reply reply = bystander.request(run("s"), sync());
    assertThat(reply.value()).isEqualTo("unhurt");
    assertThat(reply.status()).isEqualTo('I');
  }

  private static Outcome outcome(WireClient.Builder login, Bytes fault) {
    try (WireClient client = login.connect()) {
      client.request(parse("s", "SELECT $1::int"), sync()).orThrow();
      Reply reply = client.request(fault);
      ServerError error = reply.error().orElseThrow(() -> new AssertionError("no error: " + reply));
      if (!reply.disconnected()) {
        assertThat(client.request(run("s", "5"), sync()).value()).isEqualTo("5");
      }
      return new Outcome(error.severity(), error.sqlState(), reply.disconnected());
    }
  }

  private static Bytes synced(Bytes... messages) {
    return concat(concat(messages), sync());
  }
}
