package dev.havuz.server.launcher;

import static dev.havuz.server.e2e.harness.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.testkit.Command;
import dev.havuz.testkit.process.Checkout;
import dev.havuz.testkit.process.Child;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A pooler that was started through bin/havuz, with its standard streams in a file. */
record Launched(Child process) implements AutoCloseable {
  private static final Duration LIMIT = Duration.ofMinutes(2);
  private static final Pattern LISTENING = Pattern.compile("listening on 127\\.0\\.0\\.1:(\\d+)");

  static ProcessBuilder command(Object... arguments) {
    ProcessBuilder command = new ProcessBuilder(Checkout.launcher());
    Stream.of(arguments).map(Object::toString).forEach(command.command()::add);
    return command;
  }

  static Launched start(ProcessBuilder command, Path folder) throws IOException {
    return new Launched(new Child(command, Files.createTempFile(folder, "output", ".log")));
  }

  String output() throws IOException {
    return process.output();
  }

  /** Waits until it is up, and returns the port that it has logged. */
  int port() throws IOException {
    awaitOutput("process up");
    return portIn(output());
  }

  static int portIn(String log) {
    return Integer.parseInt(LISTENING.matcher(log).results().findFirst().orElseThrow().group(1));
  }

  WireClient.Builder client() throws IOException {
    return WireClient.tcp(port()).user("app").database("app");
  }

  void awaitOutput(String text) throws IOException {
    await().atMost(LIMIT).until(() -> output().contains(text) || !process.handle().isAlive());
    assertThat(output()).contains(text);
  }

  void signal(String name) {
    Command.run(List.of("sh", "-c", "kill -" + name + " " + process.handle().pid()));
  }

  int exitStatus() {
    assertThat(process.awaitEnd(LIMIT)).as("ended").isTrue();
    return process.exitStatus();
  }

  @Override
  public void close() {
    process.close();
  }
}
