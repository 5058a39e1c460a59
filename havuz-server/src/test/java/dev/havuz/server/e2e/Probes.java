package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;

/** What the tests of pooling ask again and again. */
final class Probes {
  private Probes() {}

  /** Two statements are never batched. A batch that stalls is run again, on any backend. */
  static String backendOf(WireClient client) {
    return client.query("SELECT pg_backend_pid(); SELECT WHERE false").value();
  }

  /** Opens a transaction, and returns the backend that the client then holds. */
  static String begin(WireClient client) {
    client.query("BEGIN").orThrow();
    return backendOf(client);
  }

  static boolean isAlive(String backend) {
    return !SharedPostgres.execute("SELECT FROM pg_stat_activity WHERE pid = " + backend)
        .rows()
        .isEmpty();
  }

  static void awaitGone(String backend) {
    await().until(() -> !isAlive(backend));
  }

  static void terminate(String backend) {
    SharedPostgres.execute("SELECT pg_terminate_backend(" + backend + ")");
    awaitGone(backend);
  }

  static void awaitWaiting(TestHavuz havuz, String database, int clients) {
    await().until(() -> havuz.poolCount(database, "cl_waiting") == clients);
  }

  static void assertServed(WireClient.Builder login) {
    try (WireClient client = login.connect()) {
      assertThat(client.query("SELECT 6 * 7").value()).isEqualTo("42");
    }
  }

  /** The message of the error that a reply must hold. */
  static String errorOf(Reply reply) {
    return reply.error().orElseThrow().field('M');
  }

  /** The error with which a login must end. */
  static ServerError refusal(WireClient.Builder login) {
    try (WireClient client = login.attempt()) {
      assertThat(client.greeting().disconnected()).as("refused").isTrue();
      return client.greeting().error().orElseThrow();
    }
  }
}
