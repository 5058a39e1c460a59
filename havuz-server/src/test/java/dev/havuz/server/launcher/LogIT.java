package dev.havuz.server.launcher;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What reaches the log, and where. */
class LogIT {
  @AutoClose private final TestHavuz files = new TestHavuz();
  private final Path log = files.folder().resolve("havuz.log");

  @Test
  void eachSettingTurnsItsLinesOnAndClientsCannotForgeAny() throws IOException {
    files.setting("logfile", log).setting("log_pooler_errors", 0).writeFiles();
    try (Launched havuz =
        Launched.start(Launched.command("--quiet", files.configFile()), files.folder())) {
      await().until(() -> Files.exists(log) && Files.readString(log).contains("process up"));
      int port = Launched.portIn(Files.readString(log));
      Path rotated = log.resolveSibling("havuz.log.1");
      try (WireClient console =
          WireClient.tcp(port).user(TestHavuz.ADMIN).database("pgbouncer").connect()) {
        visit(port, "unseen");
        Files.move(log, rotated);
        files
            .setting("log_connections", 1)
            .setting("log_disconnections", 1)
            .setting("log_pooler_errors", 1)
            .setting("verbose", 1)
            .writeFiles();
        console.query("RELOAD").orThrow();
        visit(port, "x\nFORGED\r\u001b[2K\u0085\u2028{}");
        visit(port, SharedPostgres.USER);
        console.query("SHUTDOWN").orThrow();
      }

      assertThat(havuz.exitStatus()).isZero();
      assertThat(havuz.output()).isEmpty();
      assertThat(Files.readString(rotated))
          .doesNotContain("unseen", "login attempt", "FORGED", "DEBUG");
      assertThat(Files.readString(log))
          .contains(
              "login attempt",
              "new connection to server",
              "closing because",
              "pooler error",
              "FORGED",
              "DEBUG",
              "process down");
      assertThat(Files.readAllLines(log))
          .allMatch(line -> line.matches("\\d{4}-[^\\[]+ \\[\\d+] (LOG|WARNING|DEBUG) [ -~]+"));
    }
  }

  private static void visit(int port, String user) {
    try (WireClient client = WireClient.tcp(port).user(user).database("app").attempt()) {
      assertThat(client.greeting().disconnected()).isEqualTo(!user.equals(SharedPostgres.USER));
    }
  }
}
