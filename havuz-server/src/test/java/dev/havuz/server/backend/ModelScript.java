package dev.havuz.server.backend;

import dev.havuz.server.backend.ModelServer.Effect;
import dev.havuz.server.backend.ModelServer.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Makes up what one client sends to a {@link ModelServer}. It ends outside any transaction. */
final class ModelScript {
  private static final List<Effect> STATEMENTS =
      List.of(Effect.NONE, Effect.ROWS, Effect.BEGIN, Effect.COMMIT, Effect.COPY_OUT);

  private final List<Message> messages = new ArrayList<>();
  private final SplittableRandom random;
  private final int firstId;
  private final int failPercent;

  private ModelScript(SplittableRandom random, int firstId) {
    this.random = random;
    this.firstId = firstId;
    this.failPercent = random.nextInt(4) * 10;
  }

  static List<Message> of(SplittableRandom random, int firstId) {
    ModelScript script = new ModelScript(random, firstId);
    for (int steps = random.nextInt(1, 15); steps > 0; steps--) {
      script.step();
    }
    script.add('S', Effect.NONE);
    script.add('Q', Effect.COMMIT);
    return script.messages;
  }

  private void step() {
    switch (random.nextInt(6)) {
      case 0 -> add('S', Effect.NONE);
      case 1, 2 -> addOrFail(any("PBDCF"), Effect.ROWS);
      case 3, 4 -> addOrFail(any("EQ"), STATEMENTS.get(random.nextInt(STATEMENTS.size())));
      default -> copy();
    }
  }

  private void copy() {
    addOrFail(any("EQ"), Effect.COPY_IN);
    for (int parts = random.nextInt(5); parts > 0; parts--) {
      if (random.nextBoolean()) {
        add('S', Effect.NONE);
      } else {
        addOrFail('d', Effect.NONE);
      }
    }
    addOrFail(any("cccf"), Effect.NONE);
  }

  private void addOrFail(char type, Effect effect) {
    add(type, random.nextInt(100) < failPercent ? Effect.FAIL : effect);
  }

  private void add(char type, Effect effect) {
    messages.add(new Message(type, firstId + messages.size(), effect));
  }

  private char any(String types) {
    return types.charAt(random.nextInt(types.length()));
  }
}
