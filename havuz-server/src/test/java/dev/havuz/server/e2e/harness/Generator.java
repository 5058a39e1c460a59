package dev.havuz.server.e2e.harness;

import static java.util.function.Predicate.not;

import dev.havuz.testkit.wire.Bytes;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Makes a random script for three clients. A client takes a turn: a few requests, after which it is
 * idle again. Other clients' turns may nest inside, up to the size of the pool. No client may ever
 * wait for another.
 */
abstract class Generator {
  static final List<String> CLIENTS = List.of("a", "b", "c");

  final Random random;
  final Script script = Script.script().withoutExpectations();
  private final int poolSize;

  Generator(long seed) {
    // Random gives neighbouring seeds nearly the same first numbers.
    random = new Random(new SplittableRandom(seed).nextLong());
    poolSize = 1 + random.nextInt(CLIENTS.size());
  }

  /** Adds the steps of one turn, during which the others are idle. */
  abstract void turnOf(String client, List<String> others);

  /** Messages that get exactly one ReadyForQuery, whatever fails. */
  abstract Bytes request();

  final void turn(List<String> idleClients) {
    String client = pick(idleClients);
    script.as(client);
    turnOf(client, idleClients.stream().filter(not(client::equals)).toList());
  }

  /** May give another client a turn, while this one holds a backend. */
  final void interlude(String client, List<String> others) {
    if (CLIENTS.size() - others.size() < poolSize && oneIn(2)) {
      turn(others);
      script.as(client);
    }
  }

  final void pipeline(int mostRequests) {
    Bytes[] requests =
        Stream.generate(this::request)
            .limit(1 + random.nextInt(mostRequests))
            .toArray(Bytes[]::new);
    script.pipeline(requests.length, requests);
  }

  final boolean oneIn(int chances) {
    return random.nextInt(chances) == 0;
  }

  final <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
