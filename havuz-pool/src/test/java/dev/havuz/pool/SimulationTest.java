package dev.havuz.pool;

import static dev.havuz.pool.World.check;

import dev.havuz.pool.World.Client;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/**
 * One seed picks pools, crossing caps, load and faults. Limits hold throughout, every waiter ends,
 * no pool starves under steady load, and in the end nothing is left.
 */
class SimulationTest {
  @Test
  void limitsHoldAndEveryWaiterEnds() {
    long first = Long.getLong("havuz.seed", 0);
    for (long seed = first; seed < first + Long.getLong("havuz.seeds", 3000); seed++) {
      try {
        new Run(seed).play();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("-Dhavuz.seed=" + seed + ": " + e, e);
      }
    }
  }

  private static final class Run {
    private final World world;
    private final SplittableRandom random;
    private final List<Pool<String>> pools = new ArrayList<>();
    private final Map<Cap<String>, Integer> caps = new LinkedHashMap<>();
    private final List<Cap<String>> servers;
    private final List<Client> clients = new ArrayList<>();
    private final List<Slot<String>> slots = new ArrayList<>();
    private final int faultPercent;

    Run(long seed) {
      world = new World(seed);
      world.onOpen = this::auditOpening;
      random = new SplittableRandom(seed);
      faultPercent = any(List.of(0, 5, 25));
      servers = newCaps(2, 12);
      List<Cap<String>> users = newCaps(3, 8);
      for (Cap<String> database : newCaps(3, 8)) {
        Cap<String> server = any(servers);
        for (Cap<String> user : users) {
          pools.add(world.pool(newLimits(), List.of(database, user, server)));
        }
      }
    }

    void play() {
      for (int step = 0; step < 300; step++) {
        if (random.nextInt(100) < faultPercent) {
          fault();
        } else {
          step();
        }
        audit();
      }
      drain();
      keepEveryPoolBusy();
      drain();
      idleOut();
    }

    private List<Cap<String>> newCaps(int most, int bound) {
      List<Cap<String>> made = new ArrayList<>();
      for (int count = random.nextInt(most) + 1; count > 0; count--) {
        made.add(world.broker.newCap());
        limit(made.get(made.size() - 1), bound);
      }
      return made;
    }

    private void limit(Cap<String> cap, int bound) {
      int limit = random.nextInt(bound);
      caps.put(cap, limit);
      cap.limit(limit);
    }

    private PoolLimits newLimits() {
      return new PoolLimits(
          random.nextInt(5),
          random.nextInt(3) / 2,
          random.nextInt(2),
          millis(0, 100),
          millis(0, 400, 120_000),
          millis(200, 600_000),
          millis(0, 300, 3_600_000, 3_600_000),
          millis(100, 1000),
          millis(100));
    }

    private Duration millis(Integer... choices) {
      return Duration.ofMillis(any(List.of(choices)));
    }

    private void step() {
      switch (random.nextInt(12)) {
        case 0, 1, 2 -> ask(any(pools), random.nextInt(World.LANES));
        case 3, 4, 5 -> ifAny(world.served, this::finish);
        case 6, 7 ->
            ifAny(
                List.copyOf(world.opening),
                slot -> {
                  world.opening.remove(slot);
                  slot.pool.opened(slot, "c");
                });
        case 8, 9 ->
            ifAny(
                List.copyOf(world.closing),
                slot -> {
                  world.closing.remove(slot);
                  slot.pool.closed(slot);
                });
        case 10 -> cleanAll();
        default -> world.pass(Duration.ofMillis(random.nextInt(80)));
      }
    }

    private void fault() {
      Pool<String> pool = any(pools);
      switch (random.nextInt(12)) {
        case 0, 1, 2 ->
            ifAny(
                List.copyOf(world.opening),
                slot -> {
                  world.opening.remove(slot);
                  slot.pool.openFailed(slot, new Exception("down"), random.nextBoolean());
                });
        case 3, 4 -> ifAny(clients, this::vanish);
        case 5 -> ifAny(world.served, this::replace);
        case 6 ->
            ifAny(
                slots,
                slot -> {
                  if (slot.state == Slot.State.IDLE) {
                    slot.pool.closing(slot);
                    world.closing.add(slot);
                  }
                });
        case 7 -> pool.pause(random.nextInt(3) == 0);
        case 8 -> pool.renew();
        case 9 -> pool.configure(newLimits());
        case 10 -> limit(any(List.copyOf(caps.keySet())), 8);
        default ->
            pool.moveUnder(
                List.of(pool.share.caps().get(0), pool.share.caps().get(1), any(servers)));
      }
    }

    private void ask(Pool<String> pool, int lane) {
      clients.add(random.nextInt(8) == 0 ? world.askForOwn(pool, lane) : world.ask(pool, lane));
    }

    private void finish(Client client) {
      world.served.remove(client);
      clients.remove(client);
      if (random.nextInt(4) == 0 && !client.dedicated) {
        client.pool.expectBack(client.slot);
        world.cleaning.add(client.slot);
      } else {
        client.pool.release(client.slot, client.lane, random.nextBoolean());
      }
    }

    private void cleanAll() {
      while (!world.cleaning.isEmpty()) {
        Slot<String> slot = world.cleaning.remove();
        slot.pool.release(slot, slot.lane, false);
      }
    }

    private void replace(Client client) {
      Slot<String> slot = client.slot;
      world.served.remove(client);
      client.slot = null;
      client.pool.replace(slot, client);
      client.pool.closing(slot);
      world.closing.add(slot);
    }

    /** One that has claimed a place cannot withdraw, and is left to be served. */
    private void vanish(Client client) {
      if (client.slot != null) {
        world.served.remove(client);
        clients.remove(client);
        client.pool.closed(client.slot);
      } else if (client.queued) {
        clients.remove(client);
        client.pool.withdraw(client);
      }
    }

    private void drain() {
      pools.forEach(pool -> pool.pause(false));
      for (int round = 0; !clients.isEmpty() || !world.cleaning.isEmpty(); round++) {
        check(round < 300, "a waiter never ends");
        world.pass(Duration.ofMillis(50));
        world.settle();
        List.copyOf(world.served).forEach(this::finish);
        cleanAll();
        audit();
      }
    }

    private void keepEveryPoolBusy() {
      Set<Pool<String>> starving = new HashSet<>(pools);
      for (Pool<String> pool : pools) {
        pool.configure(World.limits(random.nextInt(5), 0, 0));
        pool.retryNow();
        for (int count = random.nextInt(1, 6); count > 0; count--) {
          world.ask(pool, 0);
          cleanAll();
          world.settle();
        }
      }
      for (int round = 0; !starving.isEmpty(); round++) {
        check(round < 200, "a pool starves");
        world.turn(Duration.ofMillis(50)).forEach(client -> starving.remove(client.pool));
        cleanAll();
      }
      clients.addAll(world.served);
      pools.forEach(pool -> pool.refuseAll(new Exception("enough")));
    }

    private void idleOut() {
      for (int round = 0; round < 3; round++) {
        world.settle();
        world.pass(Duration.ofMinutes(11));
      }
      check(world.broker.agenda.due(0).isEmpty(), "a pool at rest is still visited");
      pools.forEach(pool -> check(world.broker.remove(pool), "an idle pool is not empty"));
      for (Cap<String> cap : caps.keySet()) {
        check(cap.connections() + cap.closing + cap.kept + cap.queue.size() == 0, "a place leaked");
      }
    }

    private void auditOpening(Slot<String> opened) {
      slots.removeIf(slot -> slot.state == Slot.State.GONE);
      slots.add(opened);
      for (Cap<String> cap : opened.caps) {
        long count = slots.stream().filter(slot -> slot.caps.contains(cap)).count();
        check(caps.get(cap) == 0 || count <= caps.get(cap), "a cap is exceeded");
      }
      PoolLimits limits = opened.pool.limits;
      long count = slots.stream().filter(slot -> slot.pool == opened.pool).count();
      check(count <= limits.sizeOrUnlimited() + limits.reserve(), "a pool is too large");
    }

    private void audit() {
      clients.removeIf(client -> client.timedOut || client.refusal != null);
      Set<Slot<String>> lent = new HashSet<>();
      for (Client client : world.served) {
        check(lent.add(client.slot) && client.slot.state == Slot.State.LENT, "lent twice");
        check(client.slot.pool == client.pool, "lent by another pool");
      }
      for (Pool<String> pool : pools) {
        PoolStatus status = pool.status();
        check(status.idle() == 0 || status.waiting() == 0, "waiting beside an idle connection");
        check(
            pool.share.size() == status.connections() - status.closing() + pool.share.inheriting(),
            "a share is miscounted");
      }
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
