package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.harness.Polling.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What {@code http_listen} serves, and to whom. */
class WebTest {
  private static final String WATCHER = "watcher:pass:wörd";

  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz()
          .setting("http_listen", "127.0.0.1:0")
          .setting("stats_users", "watcher")
          .password("watcher", "pass:wörd")
          .password("outsider", "right");

  @Test
  void namesAndSqlNeedTheConsolesLogin() throws IOException {
    havuz.start();
    havuz.client().connect().close();
    assertThat(get("/healthz", null)).startsWith("HTTP/1.1 200");
    assertThat(get("/metrics", null))
        .contains("pgbouncer_up 1", "database=\"(other)\"")
        .doesNotContain("\"app\"", "127.0.0.1");
    assertThat(get("/state.json", null)).startsWith("HTTP/1.1 401");
    for (String path : List.of("/", "/dashboard.js", "/state.json", "/metrics")) {
      assertThat(get(path, WATCHER)).startsWith("HTTP/1.1 200");
      for (String login :
          List.of("watcher:wrong", "watcher:", "admin:", "outsider:right", "nobody:x", "watcher")) {
        assertThat(get(path, login)).as("%s as %s", path, login).startsWith("HTTP/1.1 401");
      }
    }
    assertThat(get("/../pgbouncer.ini", WATCHER)).startsWith("HTTP/1.1 404");
    assertThat(exchange("POST / HTTP/1.1\r\n\r\n")).startsWith("HTTP/1.1 405");
    assertThat(exchange("nonsense\r\n\r\n")).startsWith("HTTP/1.1 400");

    havuz.setting("stats_users", "").reload();
    assertThat(get("/state.json", WATCHER)).startsWith("HTTP/1.1 401");
  }

  @Test
  void aRuleThatRejectsTheConsoleRejectsHttpToo() throws IOException {
    Path rules =
        Files.writeString(
            havuz.folder().resolve("hba"),
            "host pgbouncer watcher 127.0.0.1/32 reject\nhost all all all trust\n");
    havuz.setting("auth_type", "hba").setting("auth_hba_file", rules).start();

    assertThat(get("/state.json", WATCHER)).startsWith("HTTP/1.1 401");
  }

  @Test
  void metricsCountWhatHappened() throws IOException {
    havuz.start();
    try (WireClient client = havuz.client().connect()) {
      client.query("SELECT 1/0");
      client.query("SELECT pg_advisory_lock(8)").orThrow();
      havuz.client().database("missing").attempt().close();
      await()
          .until(
              () ->
                  get("/metrics", WATCHER)
                      .contains("havuz_pinned_backends{reason=\"advisory lock\"} 1"));

      assertThat(get("/metrics", WATCHER).lines())
          .contains(
              "pgbouncer_stats_queries_pooled_total{database=\"app\"} 2.0",
              "pgbouncer_pools_server_active_connections{database=\"app\",user=\"app\"} 1.0",
              "havuz_query_duration_seconds_bucket{database=\"app\",le=\"+Inf\"} 2",
              "havuz_transaction_duration_seconds_count{database=\"app\"} 2",
              "havuz_query_errors_total{database=\"app\"} 1.0",
              "havuz_client_errors_total{cause=\"unknown_database\"} 1.0");
    }
  }

  @Test
  void theShippedRulesAndDashboardUseOnlyMetricsThatExist() throws IOException {
    havuz.start();
    try (WireClient client = havuz.client().connect()) {
      client.query("SELECT pg_advisory_lock(9)").orThrow();
      String metrics =
          await()
              .until(
                  () -> get("/metrics", WATCHER), page -> page.contains("havuz_pinned_backends{"));
      for (String file : List.of("alerts.yml", "grafana.json")) {
        String text = Files.readString(Path.of("../deploy/monitoring", file));
        assertThat(
                Pattern.compile("\\b(havuz|pgbouncer)_\\w+")
                    .matcher(text)
                    .results()
                    .map(name -> name.group()))
            .isNotEmpty()
            .allSatisfy(name -> assertThat(metrics).containsPattern("\n" + name + "[{ ]"));
      }
    }
  }

  @Test
  void aThousandTenantsMakeABoundedNumberOfSeriesWhoseSumNeverFalls() throws IOException {
    IntStream.range(0, 1000).forEach(i -> havuz.database("tenant" + i, "user=app"));
    havuz.setting("metrics_max_names", 10).start();
    get("/metrics", WATCHER);
    try (WireClient client = havuz.client().database("tenant999").connect()) {
      client.query("SELECT 1").orThrow();
    }
    String other = "pgbouncer_stats_queries_pooled_total{database=\"(other)\"} 1.0";
    assertThat(get("/metrics", WATCHER).lines()).contains(other).hasSizeLessThan(1500);

    havuz.withoutDatabase("tenant999").reload();

    assertThat(get("/metrics", WATCHER).lines()).contains(other);
  }

  @Test
  void aClientsTextStaysText() throws IOException {
    String name = "x\"} 1 \\<b>";
    havuz
        .password(name, "")
        .databaseLine(
            "*", "host=127.0.0.1 user=app dbname=app port=" + SharedPostgres.server().port())
        .start();
    try (WireClient client =
        havuz.client().user(name).database(name).parameter("application_name", name).connect()) {
      client.query("BEGIN; SELECT 'secret'").orThrow();

      String state = get("/state.json", WATCHER);
      Map<?, ?> holders =
          (Map<?, ?>) JSON.std.mapFrom(state.substring(state.indexOf("\r\n\r\n"))).get("holders");
      Map<?, ?> holder = (Map<?, ?>) ((List<?>) holders.get("rows")).get(0);
      assertThat(List.<Object>of(holder.get("user"), holder.get("application_name")))
          .containsOnly(name);
      assertThat(state).doesNotContain("secret");
      assertThat(get("/metrics", WATCHER)).contains("{database=\"x\\\"} 1 \\\\<b>\"}");
    }
  }

  @Test
  void aPoolerThatDrainsIsAliveButNotReady() throws IOException {
    havuz.start();
    assertThat(get("/readyz", null)).startsWith("HTTP/1.1 200");
    try (WireClient client = havuz.client().connect()) {
      havuz.admin("SHUTDOWN WAIT_FOR_CLIENTS").orThrow();

      assertThat(get("/readyz", null)).startsWith("HTTP/1.1 503");
      assertThat(get("/healthz", null)).startsWith("HTTP/1.1 200");
      client.query("SELECT 1").orThrow();
    }
    havuz.awaitStop();
  }

  @Test
  void aPortThatIsTakenIsNamed() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      havuz.setting("http_listen", "127.0.0.1:" + taken.getLocalPort());

      assertThatThrownBy(havuz::start)
          .cause()
          .hasMessageContainingAll("http_listen", "cannot listen there");
    }
  }

  private String get(String path, @Nullable String login) throws IOException {
    String header =
        login == null
            ? ""
            : "Authorization: Basic "
                + Base64.getEncoder().encodeToString(login.getBytes(UTF_8))
                + "\r\n";
    return exchange("GET " + path + " HTTP/1.1\r\nHost: havuz\r\n" + header + "\r\n");
  }

  private String exchange(String request) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), havuz.httpPort())) {
      socket.setSoTimeout(20_000);
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
