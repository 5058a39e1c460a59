package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.FaultRelay;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/**
 * Plays a script straight to PostgreSQL, and then through one pooler: undisturbed, among intruders
 * in each pool of up to three that is large enough, and with both sides' bytes in fragments.
 */
final class Differential {
  private static final int LARGEST_POOL = 3;
  private static final int CONTEXT_LINES = 60;

  private final Script script;

  /** One way through the pooler. Each has a database entry, and so a pool, of its own. */
  private record Route(String manner, int poolSize, boolean intruders, boolean fragmented) {
    String database() {
      return manner + poolSize;
    }

    @Override
    public String toString() {
      return "the " + manner + " run with a pool of " + poolSize;
    }
  }

  Differential(Script script) {
    this.script = script;
  }

  void verify() {
    Run direct = new Run(script, SharedPostgres::direct);
    play("the direct run", direct, script.hasExpectations() ? Step::check : (step, reply) -> {});
    List<Route> routes = routes(direct.smallestPool());
    try (FaultRelay relay = FaultRelay.to(SharedPostgres.server().port());
        TestHavuz havuz = configure(routes, relay).start()) {
      relay.fragmentReplies(script.fragmentSizes());
      for (Route route : routes) {
        compare(route, direct.transcript(), playThrough(havuz, route));
      }
    }
  }

  private static List<Route> routes(int smallestPool) {
    List<Route> routes = new ArrayList<>();
    routes.add(new Route("undisturbed", smallestPool, false, false));
    for (int size = smallestPool; size <= Math.max(smallestPool, LARGEST_POOL); size++) {
      routes.add(new Route("crowded", size, true, false));
    }
    routes.add(new Route("fragmented", smallestPool, true, true));
    return routes;
  }

  private TestHavuz configure(List<Route> routes, FaultRelay relay) {
    TestHavuz havuz = new TestHavuz();
    script.poolerSettings().forEach(havuz::setting);
    for (Route route : routes) {
      int port = route.fragmented() ? relay.port() : SharedPostgres.server().port();
      havuz.database(route.database(), port, "pool_size=" + route.poolSize());
    }
    return havuz;
  }

  private List<String> playThrough(TestHavuz havuz, Route route) {
    Supplier<WireClient.Builder> whole = () -> havuz.client().database(route.database());
    Run run =
        new Run(
            script,
            route.fragmented() ? () -> whole.get().fragment(script.fragmentSizes()) : whole);
    try (Crowd crowd =
        new Crowd(whole, script.parses(), route.database().hashCode(), !route.fragmented())) {
      play(
          route.toString(),
          run,
          (step, reply) ->
              crowd.intrude(route.intruders() ? route.poolSize() - run.backendsNeeded() : 0));
    }
    return run.transcript();
  }

  private static void play(String title, Run run, BiConsumer<Step, Reply> observer) {
    try {
      run.play(observer);
    } catch (RuntimeException | AssertionError e) {
      List<String> lines = run.transcript();
      throw new AssertionError(
          "%s failed: %s\nafter:\n%s".formatted(title, e, linesBefore(lines.size(), lines)), e);
    }
  }

  private static void compare(Route route, List<String> direct, List<String> pooled) {
    if (direct.equals(pooled)) {
      return;
    }
    int first = 0;
    while (line(first, direct).equals(line(first, pooled))) {
      first++;
    }
    throw new AssertionError(
        "%s differs from the direct one:\n%s\ndirect: %s\npooled: %s"
            .formatted(
                route, linesBefore(first, direct), line(first, direct), line(first, pooled)));
  }

  private static String line(int index, List<String> lines) {
    return index < lines.size() ? lines.get(index) : "(the end)";
  }

  private static String linesBefore(int end, List<String> lines) {
    return String.join("\n", lines.subList(Math.max(0, end - CONTEXT_LINES), end))
        .indent("direct: ".length())
        .stripTrailing();
  }
}
