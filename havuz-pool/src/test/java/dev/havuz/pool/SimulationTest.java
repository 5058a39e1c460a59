package dev.havuz.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.pool.World.Client;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Random events on pools under crossing caps: limits hold throughout, and everyone is served. */
class SimulationTest {
  @Test
  void limitsHoldAndEveryWaiterIsServed() {
    for (long seed = 0; seed < 1000; seed++) {
      try {
        new Run(seed).play();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
  }

  private static final class Run {
    private final World world;
    private final SplittableRandom random;
    private final Map<Pool<String>, Integer> sizes = new LinkedHashMap<>();
    private final Map<Cap<String>, Integer> caps = new LinkedHashMap<>();
    private final List<Client> clients = new ArrayList<>();

    Run(long seed) {
      world = new World(seed);
      random = new SplittableRandom(seed);
      List<Cap<String>> databases = List.of(newCap(), newCap());
      List<Cap<String>> users = List.of(newCap(), newCap(), newCap());
      for (Cap<String> database : databases) {
        for (Cap<String> user : users) {
          int size = random.nextInt(1, 5);
          sizes.put(
              world.pool(World.limits(size, random.nextInt(2), 0), List.of(database, user)), size);
        }
      }
    }

    private Cap<String> newCap() {
      Cap<String> cap = world.broker.newCap();
      int limit = random.nextInt(1, 8);
      cap.limit(limit);
      caps.put(cap, limit);
      return cap;
    }

    void play() {
      for (int step = 0; step < 300; step++) {
        step();
        audit();
      }
      for (int round = 0; round < 500 && !clients.isEmpty(); round++) {
        world.pass(Duration.ofMillis(50));
        world.settle();
        List.copyOf(world.served).forEach(this::finish);
        audit();
      }
      assertThat(clients).as("still waiting").isEmpty();
    }

    private void step() {
      switch (random.nextInt(10)) {
        case 0, 1, 2 -> ask(any(List.copyOf(sizes.keySet())), random.nextInt(World.LANES));
        case 3, 4 -> ifAny(world.served, this::finish);
        case 5, 6 -> ifAny(List.copyOf(world.opening), this::connect);
        case 7 -> ifAny(List.copyOf(world.closing), slot -> world.closeOne());
        case 8 -> ifAny(clients, this::vanish);
        default -> world.pass(Duration.ofMillis(random.nextInt(80)));
      }
    }

    private void ask(Pool<String> pool, int lane) {
      clients.add(random.nextInt(6) == 0 ? world.askForOwn(pool, lane) : world.ask(pool, lane));
    }

    private void connect(Slot<String> slot) {
      if (random.nextInt(5) > 0) {
        world.openOne();
      } else {
        world.opening.remove(slot);
        slot.pool.openFailed(slot, new Exception("down"), true);
        clients.removeIf(client -> client.dedicated && client.refusal != null);
      }
    }

    private void finish(Client client) {
      world.served.remove(client);
      clients.remove(client);
      client.release();
    }

    private void vanish(Client client) {
      world.served.remove(client);
      clients.remove(client);
      client.pool.withdraw(client);
      if (client.slot != null) {
        client.pool.closed(client.slot);
      }
    }

    private void audit() {
      assertThat(world.served.stream().map(client -> client.slot).distinct().count())
          .as("no connection is lent twice")
          .isEqualTo(world.served.size());
      sizes.forEach((pool, size) -> assertThat(pool.status().connections()).isBetween(0, size));
      caps.forEach(
          (cap, limit) ->
              assertThat(
                      sizes.keySet().stream()
                          .filter(pool -> pool.share.caps().contains(cap))
                          .mapToInt(pool -> pool.status().connections())
                          .sum())
                  .isEqualTo(cap.connections())
                  .isLessThanOrEqualTo(limit));
    }

    private <T> T any(List<T> list) {
      return list.get(random.nextInt(list.size()));
    }

    private <T> void ifAny(List<T> list, Consumer<T> action) {
      if (!list.isEmpty()) {
        action.accept(any(list));
      }
    }
  }
}
