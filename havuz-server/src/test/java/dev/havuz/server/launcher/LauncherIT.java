package dev.havuz.server.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.launcher.Sandbox.Outcome;
import dev.havuz.testkit.Command;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Pooler;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherIT {
  private static final String VERSION =
      "PgBouncer \\d+\\.\\d+\\.\\d+ \\(Havuz \\d+\\.\\d+\\.\\d+\\S*\\)";

  @TempDir Path folder;
  private Sandbox sandbox;

  @BeforeEach
  void makeSandbox() throws IOException {
    sandbox = new Sandbox(folder);
  }

  @Test
  void printsHelpFromAnotherFolderWithoutAWarning() throws IOException {
    Outcome help = sandbox.run(sandbox.command(Checkout.launcher(), "--help"));
    assertThat(help.status()).isZero();
    assertThat(help.out()).contains("CONFIG_FILE");
    assertThat(help.err()).isEmpty();
  }

  @Test
  void followsAChainOfLinks() throws IOException {
    Files.createSymbolicLink(folder.resolve("absolute link"), sandbox.launcher);
    Path link = Files.createSymbolicLink(folder.resolve("path/havuz"), Path.of("../absolute link"));
    assertRan(sandbox.run(sandbox.command(link, "--version")));
  }

  @Test
  void becomesTheJvm() throws IOException {
    try (Pooler havuz = startHavuz()) {
      assertThat(havuz.process().handle().info().command().orElseThrow()).endsWith("/java");
    }
  }

  @Test
  void versionIsWhatTheConsoleSays() throws IOException {
    Outcome version = sandbox.run(sandbox.command(Checkout.launcher(), "--version"));
    try (Pooler havuz = startHavuz();
        WireClient console =
            WireClient.tcp(havuz.port()).user("admin").database("pgbouncer").connect()) {
      assertThat(version.out().lines()).first().isEqualTo(console.query("SHOW VERSION").value());
    }
  }

  @Test
  void ownJavaOptionsOverrideTheDefaults() throws IOException {
    ProcessBuilder command = sandbox.command(Checkout.launcher(), "--version");
    command.environment().put("HAVUZ_JAVA_OPTS", "-XX:+UseG1GC -Xms48m -XX:+PrintCommandLineFlags");
    assertThat(sandbox.run(command).out())
        .contains("-XX:+UseG1GC", "-XX:InitialHeapSize=" + 48 * 1024 * 1024);
  }

  @Test
  void serverClassPathHoldsNothingForTestsOrWindows() throws IOException {
    try (Stream<Path> jars = Files.list(Checkout.root().resolve("havuz-server/target/lib"))) {
      assertThat(jars.map(jar -> jar.getFileName().toString()))
          .anyMatch(name -> name.startsWith("havuz-pool"))
          .noneMatch(name -> name.matches(".*(testkit|junit|assertj|postgres|windows).*"));
    }
  }

  @Test
  void buildsOnFirstUseAndAfterAChangeOnly() throws IOException {
    Outcome first = sandbox.run(sandbox.version());
    assertRan(first);
    assertThat(first.err()).contains("chatter");
    assertRan(sandbox.run(sandbox.version()));
    assertThat(sandbox.builds()).isOne();

    sandbox.changeSources();
    assertRan(sandbox.run(sandbox.version()));
    assertThat(sandbox.builds()).isEqualTo(2);
  }

  @Test
  void twoLaunchersShareOneBuild() throws IOException {
    CompletableFuture<Outcome> other = sandbox.start(sandbox.version());
    assertRan(sandbox.run(sandbox.version()));
    assertRan(other.join());
    assertThat(sandbox.builds()).isOne();
  }

  @Test
  void takesOverTheLockOfADeadLauncher() throws IOException {
    String deadPid = Command.run(List.of("sh", "-c", "echo $$")).strip();
    Path target = Files.createDirectory(sandbox.root.resolve("target"));
    Files.createSymbolicLink(target.resolve("build.lock"), Path.of(deadPid));
    assertRan(sandbox.run(sandbox.version()));
    assertThat(target).isEmptyDirectory();
  }

  @Test
  void runsTheLastBuildWhereItCannotWrite() throws IOException {
    assertRan(sandbox.run(sandbox.version()));
    sandbox.changeSources();
    Command.run(List.of("chmod", "-R", "a+rX", folder.toString()));
    Command.run(List.of("chmod", "-R", "a-w", sandbox.root.toString()));

    Outcome outcome = sandbox.run(withoutRootPowers(sandbox.version()));
    assertRan(outcome);
    assertThat(outcome.err()).isEmpty();
  }

  @Test
  void aFailedBuildStopsTheStart() throws IOException {
    sandbox.script("path/mvn", "exit 1");
    assertRefused(sandbox.version(), "the build failed");
    assertThat(sandbox.root.resolve("target")).isEmptyDirectory();
  }

  @Test
  void explainsAMissingMaven() throws IOException {
    sandbox.removeMaven();
    assertRefused(sandbox.version(), "install Maven");
  }

  @Test
  void explainsAMissingJava() throws IOException {
    ProcessBuilder command = sandbox.version();
    command.environment().put("JAVA_HOME", folder.toString());
    assertRefused(command, "has no bin/java");
    command.environment().remove("JAVA_HOME");
    assertRefused(command, "no Java found");
  }

  @Test
  void explainsAnOldJava() throws IOException {
    sandbox.script("old/bin/java", "echo 'openjdk version \"1.8.0_402\"' >&2");
    ProcessBuilder command = sandbox.version();
    command.environment().put("JAVA_HOME", folder + "/old");
    assertRefused(command, "is Java 1.8.0_402");
    Files.writeString(folder.resolve("old/release"), "JAVA_VERSION=\"11.0.22\"\n");
    assertRefused(command, "is Java 11.0.22");
  }

  private Pooler startHavuz() throws IOException {
    String ini = "[databases]\n[pgbouncer]\nauth_type = trust\nadmin_users = admin\n";
    return Pooler.start(List.of(Checkout.launcher()), folder, ini, "\"admin\" \"\"\n");
  }

  /** Root can write anywhere. */
  private ProcessBuilder withoutRootPowers(ProcessBuilder command) {
    if (System.getProperty("user.name").equals("root")) {
      command.environment().put("SHELL", "/bin/sh");
      command.command(
          "su", "-m", "nobody", "-c", "'" + String.join("' '", command.command()) + "'");
    }
    return command;
  }

  private static void assertRan(Outcome outcome) {
    assertThat(outcome.status()).as(outcome.err()).isZero();
    assertThat(outcome.out().lines()).first().asString().matches(VERSION);
  }

  private void assertRefused(ProcessBuilder command, String reason) throws IOException {
    Outcome outcome = sandbox.run(command);
    assertThat(outcome.status()).isOne();
    assertThat(outcome.out()).isEmpty();
    assertThat(outcome.err()).contains(reason);
  }
}
