package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.begin;
import static dev.havuz.server.e2e.Probes.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Several hosts in one entry. The server's TCP port and its socket stand for two that work. */
@EnabledOnOs(OS.LINUX)
class HostListTest {
  private static final String TCP = ThrowawayPostgres.HOST;
  private static final String SOCKET = SharedPostgres.server().socketDirectory().toString();
  private static final String DEAD = "127.0.0.2";

  // Nobody may have to sit out either of these.
  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz().setting("server_connect_timeout", 3600).setting("server_login_retry", 3600);

  @Test
  void roundRobinUsesTheHostsThatWork() {
    // A host that is overtaken on a busy machine is then soon forgiven.
    havuz.setting("server_login_retry", 0);
    start(DEAD + "," + TCP + "," + SOCKET, "");

    assertThat(hostsOfBackends(9)).contains(TCP, SOCKET);
  }

  @Test
  void withoutBalancingTheFirstHostThatWorksGetsAll() {
    start(DEAD + "," + SOCKET + "," + TCP, "load_balance_hosts=disable");

    assertThat(hostsOfBackends(3)).containsOnly(SOCKET);
  }

  @Test
  void aSilentHostIsOvertaken() throws IOException {
    try (ServerSocket silent =
        new ServerSocket(SharedPostgres.server().port(), 8, InetAddress.getByName(DEAD))) {
      start(silent.getInetAddress().getHostAddress() + "," + TCP, "");

      assertThat(hostsOfBackends(3)).containsOnly(TCP);
    }
  }

  @Test
  void aServersRefusalIsReportedRatherThanAnothersAbsence() {
    havuz.password("stranger", "");
    start(TCP + "," + DEAD, "");

    assertThat(refusal(havuz.client().user("stranger"))).hasMessageContaining("does not exist");
  }

  private void start(String hosts, String options) {
    havuz
        .databaseLine(
            "app", "host=" + hosts + " port=" + SharedPostgres.server().port() + " " + options)
        .start();
  }

  private List<String> hostsOfBackends(int count) {
    List<WireClient> clients = new ArrayList<>();
    try {
      List<String> hosts = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        WireClient client = havuz.client().connect();
        clients.add(client);
        begin(client);
        hosts.add(
            client.query("SELECT inet_client_addr() IS NULL").value().equals("t") ? SOCKET : TCP);
      }
      return hosts;
    } finally {
      clients.forEach(WireClient::close);
    }
  }
}
