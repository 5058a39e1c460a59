package dev.havuz.server.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.Gate;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The transport of systems that have neither epoll nor kqueue. */
class NioIT {
  @AutoClose private final TestHavuz files = new TestHavuz();

  @Test
  void backendsMoveBetweenLoopsOverBothKindsOfSocket() throws Exception {
    ThrowawayPostgres server = SharedPostgres.server();
    files
        .setting("default_pool_size", 2)
        .setting("so_reuseport", 1)
        .databaseLine(
            "local", "dbname=app host=" + server.socketDirectory() + " port=" + server.port())
        .writeFiles();
    ProcessBuilder command = Launched.command(files.configFile());
    command.environment().put("HAVUZ_JAVA_OPTS", "-Dio.netty.transport.noNative=true");
    ExecutorService threads = Executors.newCachedThreadPool();
    try (Launched havuz = Launched.start(command, files.folder())) {
      int port = havuz.port();
      List<Callable<Void>> work = new ArrayList<>();
      for (int i = 0; i < 5; i++) {
        work.add(() -> use(havuz.client()));
        work.add(() -> use(WireClient.unix(files.folder(), port).user("app").database("local")));
      }
      for (Future<Void> client : threads.invokeAll(work)) {
        client.get();
      }
      assertCancels(havuz.client().database("local"));
      try (WireClient operator =
          WireClient.unix(files.folder(), port).user("pgbouncer").connect()) {
        operator.query("SHUTDOWN").orThrow();
      }

      assertThat(havuz.exitStatus()).isZero();
      assertThat(havuz.output()).contains("4 threads on nio").doesNotContain("ERROR", "WARNING");
      assertThat(files.folder().resolve(".s.PGSQL." + port)).doesNotExist();
    } finally {
      threads.shutdownNow();
    }
  }

  private static Void use(WireClient.Builder login) {
    try (WireClient client = login.connect()) {
      for (int round = 0; round < 100; round++) {
        String value = (client.pid() + " " + round).repeat(round % 25 == 0 ? 50_000 : 1);
        assertThat(client.request(Frontend.extended("SELECT $1", value), Frontend.sync()).value())
            .isEqualTo(value);
      }
    }
    return null;
  }

  private static void assertCancels(WireClient.Builder login) {
    try (Gate gate = new Gate();
        WireClient client = login.connect()) {
      client.send(Frontend.query(gate.query()));
      gate.awaitWaiter();
      client.cancel();
      assertThat(client.readReply().sqlState()).isEqualTo("57014");
    }
  }
}
