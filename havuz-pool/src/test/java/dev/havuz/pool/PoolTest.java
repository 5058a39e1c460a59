package dev.havuz.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.pool.World.Client;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PoolTest {
  private final World world = new World(1);

  private List<Client> ask(Pool<String> pool, int count) {
    return IntStream.range(0, count).mapToObj(i -> world.ask(pool, i % World.LANES)).toList();
  }

  @Test
  void oneConnectionServesAllLanesInOrderOfArrival() {
    List<Client> clients = ask(world.pool(1), 20);
    world.settle();
    for (int i = 0; i < clients.size(); i++) {
      world.served.get(i).release();
    }
    assertThat(world.served).containsExactlyElementsOf(clients);
  }

  @Test
  void ownLaneOvertakesOnlyABoundedNumberOfTimes() {
    Pool<String> pool = world.pool(2);
    world.ask(pool, 0);
    Client holder = world.ask(pool, 0);
    world.settle();
    Client passed = world.ask(pool, 1);
    int overtakes = 0;
    while (passed.slot == null) {
      Client next = world.ask(pool, 0);
      holder.release();
      holder = next;
      overtakes += next.slot == null ? 0 : 1;
    }
    assertThat(overtakes).isEqualTo(WaitQueue.MAX_OVERTAKES);
  }

  @Test
  void muchLaterWaiterDoesNotOvertake() {
    Pool<String> pool = world.pool(2);
    Client holder = ask(pool, 2).get(0);
    world.settle();
    Client early = world.ask(pool, 1);
    world.pass(Duration.ofMillis(3));
    Client late = world.ask(pool, 0);
    holder.release();
    assertThat(early.slot).isNotNull();
    assertThat(late.slot).isNull();
  }

  @Test
  void severalConnectAtOnceAndOutliveTheirWaiters() {
    Pool<String> pool = world.pool(3);
    List<Client> clients = ask(pool, 5);
    assertThat(world.opening).hasSize(3);
    clients.forEach(pool::withdraw);
    world.settle();
    assertThat(world.served).isEmpty();
    assertThat(pool.status().idle()).isEqualTo(3);
  }

  @Test
  void waiterWhoseConnectionDiedKeepsItsPlace() {
    Pool<String> pool = world.pool(1);
    Client first = world.ask(pool, 0);
    world.settle();
    Client second = world.ask(pool, 0);
    Slot<String> dead = first.slot;
    pool.closing(dead);
    first.acquire();
    assertThat(world.opening).as("the place is taken until the connection has closed").isEmpty();
    pool.closed(dead);
    world.settle();
    assertThat(first.slot).isNotNull().isNotSameAs(dead);
    assertThat(second.slot).isNull();
  }

  @Test
  void aDedicatedWaiterTakesThePlaceOfAnIdleConnection() {
    Pool<String> pool = world.pool(1);
    Client ordinary = world.ask(pool, 0);
    world.settle();
    ordinary.release();

    Client own = world.askForOwn(pool, 0);
    world.settle();

    assertThat(world.retirements).containsExactly(Retirement.EVICTED);
    assertThat(own.slot).isNotNull().isNotSameAs(ordinary.slot);
  }

  @Test
  void aDedicatedWaitersFailureIsItsOwn() {
    Pool<String> pool = world.pool(2);
    Client own = world.askForOwn(pool, 0);
    Client ordinary = world.ask(pool, 0);

    pool.openFailed(world.opening.remove(), new Exception("not allowed"), false);
    world.settle();

    assertThat(own.refusal).hasMessage("not allowed");
    assertThat(ordinary.refusal).isNull();
    assertThat(ordinary.slot).isNotNull();
  }

  @Test
  void roundRobinUsesEveryIdleConnectionInTurn() {
    Pool<String> pool = world.pool(3);
    List<Client> clients = ask(pool, 3);
    world.settle();
    clients.forEach(Client::release);
    Client client = clients.get(0);
    client.roundRobin = true;

    Set<Slot<String>> used = new HashSet<>();
    for (int i = 0; i < 3; i++) {
      world.pass(Duration.ofMillis(1));
      client.acquire();
      used.add(client.slot);
      client.release();
    }

    assertThat(used).hasSize(3);
  }

  @Test
  void replacementGoesToTheWaiterThatAskedForIt() {
    Pool<String> pool = world.pool(1);
    List<Client> clients = ask(pool, 2);
    world.settle();
    Slot<String> unsuitable = clients.get(0).slot;
    clients.get(0).slot = null;
    pool.replace(unsuitable, clients.get(0));
    pool.closed(unsuitable);
    assertThat(world.opening).hasSize(1);
    world.settle();
    assertThat(clients.get(0).slot).isNotNull().isNotSameAs(unsuitable);
    assertThat(clients.get(1).slot).isNull();
  }

  @Test
  void reserveServesOnlyOverdueWaiters() {
    Pool<String> pool = world.pool(World.limits(1, 0, 2), List.of());
    Client overdue = ask(pool, 2).get(1);
    world.settle();
    world.pass(Duration.ofSeconds(4));
    Client recent = world.ask(pool, 0);
    assertThat(world.opening).isEmpty();
    world.pass(Duration.ofSeconds(1));
    world.settle();
    assertThat(overdue.slot).isNotNull();
    assertThat(recent.slot).isNull();
    ask(pool, 3);
    world.pass(Duration.ofSeconds(10));
    world.settle();
    assertThat(pool.status().connections()).isEqualTo(3);
  }

  @Test
  void waiterTimesOut() {
    Client waiter = ask(world.pool(1), 2).get(1);
    world.settle();
    world.pass(Duration.ofSeconds(119));
    assertThat(waiter.timedOut).isFalse();
    world.pass(Duration.ofSeconds(1));
    assertThat(waiter.timedOut).isTrue();
  }

  @Test
  void idleConnectionsCloseDownToTheMinimumWhileItIsWanted() {
    Pool<String> pool = world.pool(World.limits(5, 2, 0), List.of());
    List<Client> clients = ask(pool, 5);
    world.settle();
    clients.forEach(Client::release);
    world.pass(Duration.ofMinutes(10));
    world.settle();
    assertThat(pool.status().idle()).isEqualTo(2);
    world.wantsMinimum = false;
    world.pass(Duration.ZERO);
    world.settle();
    assertThat(world.retirements).hasSize(5).containsOnly(Retirement.IDLE_TIMEOUT);
  }

  @Test
  void lifetimesAreSpreadAndNeverExceeded() {
    Pool<String> pool = world.pool(World.limits(40, 40, 0), List.of());
    world.pass(Duration.ZERO);
    world.settle();
    assertThat(pool.status().idle()).isEqualTo(40);
    world.pass(Duration.ofSeconds(3239));
    assertThat(world.closing).isEmpty();
    world.pass(Duration.ofMinutes(3));
    assertThat(world.closing).hasSizeBetween(5, 35);
    world.pass(Duration.ofSeconds(181));
    assertThat(world.retirements).hasSize(40).containsOnly(Retirement.LIFETIME_OVER);
  }

  @Test
  void connectionThatIsExpectedBackIsWaitedForUntilItIsKept() {
    Pool<String> pool = world.pool(5);
    Client holder = world.ask(pool, 0);
    world.settle();
    pool.expectBack(holder.slot);

    world.ask(pool, 0);
    assertThat(world.opening).isEmpty();

    pool.keep(holder.slot);
    assertThat(world.opening).hasSize(1);
  }

  @Test
  void dirtyConnectionIsCleanedAndWaitedFor() {
    Pool<String> pool = world.pool(5);
    Client client = world.ask(pool, 0);
    world.settle();
    pool.release(client.slot, 0, true);
    world.pass(Duration.ofMillis(99));
    assertThat(world.cleaning).isEmpty();
    world.pass(Duration.ofMillis(1));
    Client next = world.ask(pool, 0);
    assertThat(world.opening).isEmpty();
    pool.release(world.cleaning.remove(), 0, false);
    assertThat(next.slot).isSameAs(client.slot);
  }

  @Test
  void outageIsWaitedOutAndPolledOften() {
    Pool<String> pool = world.pool(5);
    List<Client> clients = ask(pool, 3);
    for (int i = 0; i < 20; i++) {
      while (!world.opening.isEmpty()) {
        pool.openFailed(world.opening.remove(), new Exception("refused"), true);
      }
      world.pass(Duration.ofMillis(500));
      assertThat(world.opening).hasSize(1);
    }
    world.settle();
    assertThat(world.served).containsExactlyInAnyOrderElementsOf(clients);
  }

  @Test
  void rejectedLoginRefusesWaitersAndThenRefusesWithoutTrying() {
    Pool<String> pool = world.pool(5);
    Exception rejected = new Exception("wrong password");
    for (int i = 0; i < 10; i++) {
      world.pass(Duration.ofSeconds(15));
      Client client = world.ask(pool, 0);
      pool.openFailed(world.opening.remove(), rejected, false);
      assertThat(client.refusal).isSameAs(rejected);
    }
    assertThat(world.ask(pool, 0).refusal).isSameAs(rejected);
    assertThat(world.opening).isEmpty();
    pool.retryNow();
    assertThat(world.ask(pool, 0).refusal).isNull();
  }

  @Test
  void afterARejectedLoginWaitersHopeOnlyForAConnectionThatWillBeLentAgain() {
    Pool<String> pool = world.pool(2);
    Exception rejected = new Exception("wrong password");
    world.ask(pool, 0);
    world.settle();
    Client waiter = world.ask(pool, 0);
    pool.openFailed(world.opening.remove(), rejected, false);
    assertThat(waiter.refusal).isNull();

    pool.renew();
    pool.retryNow();
    pool.openFailed(world.opening.remove(), rejected, false);
    assertThat(waiter.refusal).isSameAs(rejected);
  }

  @Test
  void aRetryLimitOfZeroStillSpacesAttemptsOut() {
    Duration none = Duration.ZERO;
    Pool<String> pool =
        world.pool(new PoolLimits(1, 0, 0, none, none, none, none, none, none), List.of());
    world.ask(pool, 0);
    pool.openFailed(world.opening.remove(), new Exception("down"), true);
    assertThat(world.opening).isEmpty();
    world.pass(Duration.ofMillis(25));
    assertThat(world.opening).hasSize(1);
  }

  @Test
  void pauseDrainsAndResumeServes() {
    Pool<String> pool = world.pool(2);
    List<Client> clients = ask(pool, 3);
    world.settle();
    pool.pause(true);
    List.copyOf(world.served).forEach(Client::release);
    world.settle();
    assertThat(pool.status().connections()).isZero();
    pool.pause(false);
    world.settle();
    assertThat(clients.get(2).slot).isNotNull();
  }

  @Test
  void capTakesAnIdleConnectionFromAnotherPool() {
    Cap<String> cap = world.broker.newCap();
    cap.limit(1);
    Client first = world.ask(world.pool(World.limits(5, 0, 0), List.of(cap)), 0);
    world.settle();
    first.release();
    Client second = world.ask(world.pool(World.limits(5, 0, 0), List.of(cap)), 0);
    assertThat(world.opening).isEmpty();
    world.settle();
    assertThat(second.slot).isNotNull();
    assertThat(world.retirements).containsExactly(Retirement.EVICTED);
  }

  @Test
  void busyPoolsSettleOnEqualSharesOfACap() {
    Cap<String> cap = world.broker.newCap();
    cap.limit(6);
    List<Pool<String>> pools = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      pools.add(world.pool(World.limits(10, 0, 0), List.of(cap)));
      ask(pools.get(i), 20);
      world.settle();
    }
    for (int i = 0; i < 500; i++) {
      Client done = world.served.get(i);
      done.release();
      world.ask(done.pool, 0);
      world.pass(Duration.ofMillis(10));
      world.settle();
    }
    assertThat(pools).allSatisfy(pool -> assertThat(pool.status().connections()).isEqualTo(2));
    assertThat(world.retirements).hasSize(4);
  }
}
