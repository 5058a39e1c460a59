package dev.havuz.server.e2e;

import dev.havuz.server.e2e.harness.ScriptGenerator;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Generated scripts. {@code -Dhavuz.scripts=5000} runs more of them, and {@code -Dhavuz.seed=N}
 * starts at another seed, so {@code -Dhavuz.seed=N -Dhavuz.scripts=1} repeats a failure.
 */
class RandomScriptTest {
  static LongStream seeds() {
    long first = Long.getLong("havuz.seed", 1);
    return LongStream.range(first, first + Long.getLong("havuz.scripts", 12));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void behavesAsADirectConnection(long seed) {
    try {
      ScriptGenerator.generate(seed).verify();
    } catch (AssertionError e) {
      throw new AssertionError("with -Dhavuz.seed=" + seed + ", " + e.getMessage(), e);
    }
  }
}
