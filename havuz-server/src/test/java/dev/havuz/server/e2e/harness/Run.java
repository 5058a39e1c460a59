package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** One playing of a script against one server. */
final class Run {
  private final Script script;
  private final Supplier<WireClient.Builder> logins;
  private final Transcript transcript = new Transcript();
  private final Map<String, Actor> actors = new LinkedHashMap<>();
  private int smallestPool = 1;

  Run(Script script, Supplier<WireClient.Builder> logins) {
    this.script = script;
    this.logins = logins;
  }

  /** Plays every step on a fresh schema, and tells the observer of each with what it read. */
  void play(BiConsumer<Step, Reply> observer) {
    SharedPostgres.resetSchema();
    script.setup().forEach(SharedPostgres::execute);
    try {
      for (Step step : script.steps()) {
        observer.accept(step, step.perform(enter(step.client())));
      }
      for (String client : actors.keySet()) {
        if (actors.get(client).isConnected()) {
          enter(client).finish();
        }
      }
    } finally {
      actors.values().forEach(Actor::close);
    }
  }

  /** How many backends a pooler may be keeping for the script's clients now. */
  int backendsNeeded() {
    int listeners = actors.values().stream().anyMatch(Actor::needsListener) ? 1 : 0;
    return listeners + (int) actors.values().stream().filter(Actor::needsBackend).count();
  }

  /** The fewest backends with which no step so far would have had to wait. */
  int smallestPool() {
    return smallestPool;
  }

  List<String> transcript() {
    return transcript.lines();
  }

  private Actor enter(String client) {
    Actor actor =
        actors.computeIfAbsent(
            client, name -> new Actor(name, script.withStartup(name, logins.get()), transcript));
    smallestPool = Math.max(smallestPool, backendsNeeded() + (actor.needsBackend() ? 0 : 1));
    return actor;
  }
}
