package dev.havuz.server.launcher;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.Command;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Signals, and the pid file by which they are sent. */
class SignalIT {
  @AutoClose private final TestHavuz files = new TestHavuz();
  private final Path pidFile = files.folder().resolve("havuz.pid");

  @BeforeEach
  void writeFiles() {
    files.setting("pidfile", pidFile).writeFiles();
  }

  @Test
  void hupReloadsAndTermWaitsForClients() throws IOException {
    Files.writeString(pidFile, Command.run(List.of("sh", "-c", "echo $$")));
    try (Launched havuz = start();
        WireClient client = havuz.client().connect()) {
      try (Launched second = start()) {
        assertThat(second.exitStatus()).isOne();
        assertThat(second.output()).contains("still running");
      }
      assertThat(pidFile).hasContent(String.valueOf(havuz.process().handle().pid()));

      files.setting("pool_mode", "nonsense").writeFiles();
      havuz.signal("HUP");
      havuz.awaitOutput("the old configuration stays");
      files.setting("pool_mode", "transaction").database("app", "user=postgres").writeFiles();
      havuz.signal("HUP");
      await().until(() -> client.query("SELECT session_user").value().equals("postgres"));

      havuz.signal("TERM");
      havuz.awaitOutput("waiting for all clients disconnect");
      assertThat(client.query("SELECT 1").value()).isEqualTo("1");
      client.send(Frontend.terminate());
      assertThat(havuz.exitStatus()).isZero();
      assertThat(pidFile).doesNotExist();
    }
  }

  @Test
  void aSecondTermEndsTheWait() throws IOException {
    try (Launched havuz = start();
        WireClient client = havuz.client().connect()) {
      havuz.signal("TERM");
      havuz.awaitOutput("waiting for all clients disconnect");
      havuz.signal("TERM");

      assertThat(havuz.exitStatus()).isZero();
      assertThat(client.read()).isEmpty();
      assertThat(files.folder().resolve(".s.PGSQL." + havuz.port())).doesNotExist();
    }
  }

  @Test
  void quitStopsAtOnceButNotWhenItComesFromJcmd() throws IOException {
    try (Launched havuz = start();
        WireClient client = havuz.client().connect()) {
      client.query("BEGIN; SELECT 1").orThrow();
      String jcmd = System.getProperty("java.home") + "/bin/jcmd";
      assertThat(Command.run(List.of(jcmd, Files.readString(pidFile).strip(), "Thread.print")))
          .contains("havuz-timer");
      assertThat(client.query("SELECT 1").value()).isEqualTo("1");

      havuz.signal("QUIT");
      assertThat(havuz.exitStatus()).isZero();
      assertThat(havuz.output()).contains("got SIGQUIT, fast exit").doesNotContain("thread dump");
      assertThat(pidFile).doesNotExist();
    }
  }

  @Test
  void usr1PausesAndUsr2Resumes() throws IOException {
    files.setting("log_disconnections", 1).writeFiles();
    try (Launched havuz = start();
        WireClient client = havuz.client().connect()) {
      havuz.signal("USR2");
      havuz.awaitOutput("got SIGUSR2, but not paused");
      havuz.signal("USR1");
      havuz.awaitOutput("closing because: pause mode");
      client.send(Frontend.query("SELECT 1"));
      havuz.signal("USR2");
      assertThat(client.readReply().value()).isEqualTo("1");
      havuz.awaitOutput("got SIGUSR2, continuing from PAUSE");
    }
  }

  /** That is how nohup leaves HUP, and a script's {@code &} leaves INT. */
  @Test
  void hupAndIntWorkThoughTheParentIgnoredThem() throws IOException {
    assumeTrue(
        Command.run(List.of("sh", "-c", "env --default-signal true 2>&1 || :")).isEmpty(),
        "this env cannot restore signals");
    ProcessBuilder command = Launched.command(files.configFile());
    command.command().addAll(0, List.of("sh", "-c", "trap '' HUP INT; exec \"$@\"", "sh"));
    try (Launched havuz = Launched.start(command, files.folder());
        WireClient client = havuz.client().connect()) {
      havuz.signal("HUP");
      havuz.awaitOutput("got SIGHUP");

      client.query("BEGIN; SELECT 1").orThrow();
      havuz.signal("INT");
      havuz.awaitOutput("waiting for all servers");
      assertThat(client.query("COMMIT").tags()).containsExactly("COMMIT");
      assertThat(havuz.exitStatus()).isZero();
    }
  }

  private Launched start() throws IOException {
    return Launched.start(Launched.command(files.configFile()), files.folder());
  }
}
