package dev.havuz.server.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.havuz.testkit.Command;
import dev.havuz.testkit.Folders;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Child;
import dev.havuz.testkit.wire.WireClient;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
  private static final Duration LIMIT = Duration.ofSeconds(60);

  private Path temp;
  private Child demo;

  @BeforeEach
  void startDemo(@TempDir Path logs) throws IOException {
    // A short path, for Unix sockets, that PostgreSQL's account can enter.
    temp = Files.createTempDirectory(Path.of("/tmp"), "demo");
    Files.setPosixFilePermissions(temp, PosixFilePermissions.fromString("rwxr-xr-x"));
    ProcessBuilder command = new ProcessBuilder(Checkout.launcher(), "demo");
    command.environment().put("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=" + temp);
    demo = new Child(command, logs.resolve("demo.log"));
  }

  @AfterEach
  void stopDemo() {
    demo.handle().destroy();
    demo.awaitEnd(LIMIT);
    demo.close();
    Folders.delete(temp);
  }

  @Test
  void manyClientsShareAFewBackendsAndTermLeavesNothing() throws IOException {
    MatchResult figures = awaitLine(" +100 +\\d+ +(\\d+) +(\\d+) +(\\d+) +\\d+ +\\d+");
    assertThat(Integer.parseInt(figures.group(1))).as("backends").isBetween(1, 5);
    assertThat(Integer.parseInt(figures.group(2)) + Integer.parseInt(figures.group(3)))
        .as("clients in SHOW POOLS")
        .isEqualTo(100);

    URI url = URI.create(awaitLine("psql (\\S+)").group(1));
    String password = url.getUserInfo().substring("demo:".length());
    WireClient.Builder login = WireClient.tcp(url.getPort()).user("demo").database("demo");
    try (WireClient stranger = login.password("wrong").attempt();
        WireClient visitor = login.password(password).connect()) {
      assertThat(stranger.greeting().error()).isPresent();
      long backend = Long.parseLong(visitor.query("SELECT pg_backend_pid()").value());
      ProcessHandle postgres = ProcessHandle.of(backend).orElseThrow().parent().orElseThrow();
      List<ProcessHandle> children = demo.handle().descendants().toList();

      // The visitor stays connected, which must not hold the demo up.
      demo.handle().destroy();
      assertThat(demo.awaitEnd(LIMIT)).isTrue();
      assertThat(children).isNotEmpty().noneMatch(ProcessHandle::isAlive);
      await().until(() -> postgres.info().command().isEmpty());
    }
    assertThat(temp).isEmptyDirectory();
    assertThat(demo.output()).doesNotContain("failed", "could not");
  }

  @Test
  void theDashboardLinkLogsIn() throws IOException {
    URI link = URI.create(awaitLine("Watch the pool at (\\S+)").group(1));
    URLConnection page = link.toURL().openConnection(Proxy.NO_PROXY);
    page.setReadTimeout((int) LIMIT.toMillis());
    page.setRequestProperty(
        "Authorization",
        "Basic " + Base64.getEncoder().encodeToString(link.getUserInfo().getBytes(UTF_8)));
    try (InputStream in = page.getInputStream()) {
      assertThat(new String(in.readAllBytes(), UTF_8)).contains("<title>Havuz</title>");
    }
  }

  @Test
  void thePsqlLineWorksAsPasted() throws IOException {
    assumeFalse(Command.run(List.of("sh", "-c", "command -v psql || :")).isEmpty(), "no psql");
    ProcessBuilder pasted = new ProcessBuilder("sh", "-c", awaitLine("psql .*").group());
    assertThat(Command.run(pasted, new ByteArrayInputStream("SELECT 6 * 7;".getBytes(UTF_8))))
        .containsPattern("(?m)^ +42$");
  }

  @Test
  void termDuringTheStartLeavesNothing() {
    await().atMost(LIMIT).untilAsserted(() -> assertThat(temp).isNotEmptyDirectory());
    demo.handle().destroy();
    assertThat(demo.awaitEnd(LIMIT)).isTrue();
    assertThat(temp).isEmptyDirectory();
    assertThat(ProcessHandle.allProcesses().flatMap(other -> other.info().commandLine().stream()))
        .noneMatch(line -> line.contains(temp.toString()));
  }

  private MatchResult awaitLine(String regex) throws IOException {
    Pattern line = Pattern.compile("(?m)^" + regex + "$");
    await()
        .atMost(LIMIT)
        .until(() -> line.matcher(demo.output()).find() || !demo.handle().isAlive());
    assertThat(demo.output()).containsPattern(line);
    return line.matcher(demo.output()).results().findFirst().orElseThrow();
  }
}
