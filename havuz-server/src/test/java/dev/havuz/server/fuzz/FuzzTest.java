package dev.havuz.server.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.Jazzer;
import dev.havuz.server.fuzz.Fuzzer.Parser;
import dev.havuz.testkit.process.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs Jazzer, which takes over a JVM. A failure shows the input, and leaves it in the folder. */
class FuzzTest {
  private static final String SECONDS = "havuz.fuzz.seconds";
  private static final Duration PATIENCE = Duration.ofMinutes(4);

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @Test
  @DisabledIfSystemProperty(named = SECONDS, matches = ".+")
  void aShortSeededRunFindsNothing() throws IOException {
    fuzz(List.of(Parser.values()), PATIENCE, "-seed=1", "-runs=8000");
  }

  @ParameterizedTest
  @MethodSource("chosen")
  @EnabledIfSystemProperty(named = SECONDS, matches = ".+")
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void aLongRunFindsNothing(Parser parser) throws IOException {
    int seconds = Integer.getInteger(SECONDS);
    fuzz(List.of(parser), PATIENCE.plusSeconds(seconds), "-max_total_time=" + seconds);
  }

  static List<Parser> chosen() {
    String names = System.getProperty("havuz.fuzz.parsers", ".*");
    return Stream.of(Parser.values()).filter(parser -> parser.name().matches(names)).toList();
  }

  private void fuzz(List<Parser> parsers, Duration limit, String... flags) throws IOException {
    Path corpus = Files.createDirectory(folder.resolve("corpus"));
    for (int i = 0; i < parsers.size(); i++) {
      for (String seed : parsers.get(i).target.seeds()) {
        Files.writeString(corpus.resolve(i + "-" + seed.hashCode()), (char) i + seed, ISO_8859_1);
      }
    }
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-OmitStackTraceInFastThrow",
                "-Duser.language=tr",
                "-cp",
                System.getProperty("java.class.path"),
                Jazzer.class.getName(),
                "--target_class=" + Fuzzer.class.getName(),
                "--target_args="
                    + parsers.stream().map(Parser::name).collect(Collectors.joining(" ")),
                "--instrumentation_includes=dev.havuz.**",
                "--custom_hook_includes=dev.havuz.**",
                "-timeout=60",
                corpus.toString()));
    command.addAll(List.of(flags));
    try (Child jazzer =
        new Child(new ProcessBuilder(command).directory(folder.toFile()), folder.resolve("log"))) {
      boolean ended = jazzer.awaitEnd(limit);
      List<String> log =
          jazzer.output().lines().filter(line -> !line.matches("#\\d.*|INFO: Instr.*")).toList();
      assertThat(ended && jazzer.exitStatus() == 0).as("%s", String.join("\n", log)).isTrue();
      String done = log.stream().filter(line -> line.startsWith("Done ")).findFirst().orElseThrow();
      System.out.println(parsers + ": " + done);
    }
  }
}
