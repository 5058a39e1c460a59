package dev.havuz.server.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.testkit.Command;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The standalone tarball, started as the image starts it. */
@EnabledOnOs(OS.LINUX)
class PackageIT {
  @Test
  void itPoolsWithNoJavaAndNoPlaceToUnpackNativeCode(@TempDir Path folder) throws IOException {
    String tarball;
    try (Launched build =
        Launched.start(
            new ProcessBuilder(Checkout.root() + "/deploy/package", "standalone"), folder)) {

      assertThat(build.exitStatus()).as(build.output()).isZero();
      tarball =
          build.output().lines().filter(line -> line.endsWith(".tar.gz")).findAny().orElseThrow();
    }
    Path home = Files.createDirectory(folder.resolve("my havuz"));
    Command.run(List.of("tar", "-xzf", tarball, "--strip-components=1", "-C", home.toString()));

    Path classes = folder.resolve("classes");
    ProcessBuilder command = new ProcessBuilder(home + "/bin/havuz", "--env");
    command
        .environment()
        .putAll(
            Map.of(
                "JAVA_HOME", "/nowhere",
                "HAVUZ_JAVA_OPTS",
                    "-Djava.io.tmpdir=/dev/null -Djna.nounpack=true -Xlog:class+load:file="
                        + classes,
                "SERVER_TLS_CIPHERS", "ECDHE+AESGCM",
                "DATABASE_URL",
                    "postgres://app:secret@127.0.0.1:" + SharedPostgres.server().port() + "/app",
                "POOL_MODE", "session",
                "LISTEN_PORT", "0"));
    try (Launched havuz = Launched.start(command, folder);
        WireClient client = havuz.client().password("secret").connect();
        WireClient console = havuz.client().password("secret").database("pgbouncer").connect()) {
      assertThat(client.query("SELECT current_database()").value()).isEqualTo("app");
      assertThat(console.query("SHOW POOLS").records().get(0))
          .containsEntry("pool_mode", "session");
      // Both of these take native code.
      assertThat(havuz.output()).contains("on epoll");
      havuz.signal("QUIT");
      assertThat(havuz.exitStatus()).isZero();
      assertThat(havuz.output()).contains("got SIGQUIT");
    }
    // That provider takes 15 MiB.
    assertThat(Files.readString(classes))
        .contains("OpenSslClientContext")
        .doesNotContain("BouncyCastleProvider");
  }
}
