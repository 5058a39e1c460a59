package dev.havuz.server.launcher;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.Command;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A process that runs out of what the system gives it. */
@EnabledOnOs(OS.LINUX)
class ExhaustionIT {
  @AutoClose private final TestHavuz files = new TestHavuz().setting("max_client_conn", 20_000);
  private final List<WireClient> clients = new ArrayList<>();

  @AfterEach
  void leave() {
    clients.forEach(WireClient::close);
    clients.clear();
  }

  @Test
  void clientsCannotTakeTheLastDescriptors() throws IOException {
    ProcessBuilder command = Launched.command(files.writeFiles().configFile());
    command.command().addAll(0, List.of("sh", "-c", "ulimit -n 200 && exec \"$@\"", "sh"));
    try (Launched havuz = Launched.start(command, files.folder())) {
      WireClient.Builder login = havuz.client();
      do {
        clients.add(0, login.attempt());
      } while (!clients.get(0).greeting().disconnected() && clients.size() < 200);

      assertThat(clients.get(0).greeting().error().orElseThrow())
          .hasMessage("FATAL 53300: no more connections allowed (out of file descriptors)");
      havuz.awaitOutput("the limit of 200 open files");
      for (WireClient client : clients.subList(1, 11)) {
        client.query("BEGIN; SELECT 1").orThrow();
      }
      try (WireClient console = havuz.client().user("admin").database("pgbouncer").connect()) {
        console.query("RELOAD").orThrow();
      }
      leave();
      await().ignoreExceptions().until(() -> isServed(login));
    }
  }

  @Test
  void withNoDescriptorLeftItServesWhomItHasAndRecovers() throws IOException {
    ProcessBuilder command = Launched.command(files.writeFiles().configFile());
    try (Launched havuz = Launched.start(command, files.folder());
        WireClient first = havuz.client().connect();
        WireClient second = havuz.client().connect()) {
      first.query("BEGIN; SELECT 1").orThrow();
      limitOpenFiles(havuz, 3);

      WireClient.Builder login = havuz.client();
      CompletableFuture<Boolean> newcomer = CompletableFuture.supplyAsync(() -> isServed(login));
      second.send(Frontend.query("SELECT 2"));
      havuz.awaitOutput("cannot take new connections for now");
      havuz.awaitOutput("could not connect to the server");
      assertThat(first.query("SELECT 1").value()).isEqualTo("1");
      limitOpenFiles(havuz, 1000);

      assertThat(second.readReply().value()).isEqualTo("2");
      assertThat(newcomer.join()).isTrue();
      assertThat(havuz.output()).contains("Too many open files").doesNotContain("\tat ", "ERROR");
    }
  }

  @Test
  void aFullLogDiskAndABlockedPipeHoldUpNobody() throws Exception {
    files.setting("logfile", "/dev/full").setting("log_connections", 1).writeFiles();
    Process havuz = Launched.command(files.configFile()).redirectErrorStream(true).start();
    try {
      Iterator<String> log = havuz.inputReader().lines().iterator();
      String line = log.next();
      while (!line.contains("listening on 127")) {
        line = log.next();
      }
      WireClient.Builder login = WireClient.tcp(Launched.portIn(line)).user("app").database("app");

      // Many times what a pipe holds.
      for (int i = 0; i < 1500; i++) {
        assertThat(isServed(login)).isTrue();
      }
    } finally {
      havuz.destroyForcibly().waitFor();
    }
  }

  @Test
  void tenThousandIdleClientsFitIn200MiB() throws IOException {
    ProcessBuilder command = Launched.command(files.writeFiles().configFile());
    try (Launched havuz = Launched.start(command, files.folder())) {
      WireClient.Builder login = havuz.client();
      while (clients.size() < 10_000) {
        clients.add(login.connect());
      }

      assertThat(havuz.process().residentKibibytes()).isLessThan(200 * 1024);
      leave();
    }
  }

  private static void limitOpenFiles(Launched havuz, int limit) {
    String pid = Long.toString(havuz.process().handle().pid());
    Command.run(List.of("prlimit", "--pid", pid, "--nofile=" + limit + ":"));
  }

  private static boolean isServed(WireClient.Builder login) {
    try (WireClient client = login.connect()) {
      return client.query("SELECT 1").value().equals("1");
    }
  }
}
