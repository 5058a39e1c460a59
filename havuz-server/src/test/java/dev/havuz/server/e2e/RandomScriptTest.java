package dev.havuz.server.e2e;

import dev.havuz.server.e2e.harness.Script;
import dev.havuz.server.e2e.harness.ScriptGenerator;
import dev.havuz.server.e2e.harness.StateGenerator;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Generated scripts. {@code -Dhavuz.scripts=5000} runs more of them, and {@code -Dhavuz.seed=N}
 * starts at another seed, so {@code -Dhavuz.seed=N -Dhavuz.scripts=1} repeats a failure.
 */
class RandomScriptTest {
  static LongStream seeds() {
    return range(12);
  }

  static LongStream fewSeeds() {
    return range(4);
  }

  private static LongStream range(int byDefault) {
    long first = Long.getLong("havuz.seed", 1);
    return LongStream.range(first, first + Long.getLong("havuz.scripts", byDefault));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void behavesAsADirectConnection(long seed) {
    verify(ScriptGenerator.generate(seed), seed);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("fewSeeds")
  void keepsEachClientsState(long seed) {
    verify(StateGenerator.generate(seed), seed);
  }

  private static void verify(Script script, long seed) {
    try {
      script.verify();
    } catch (AssertionError e) {
      throw new AssertionError("with -Dhavuz.seed=" + seed + ", " + e.getMessage(), e);
    }
  }
}
