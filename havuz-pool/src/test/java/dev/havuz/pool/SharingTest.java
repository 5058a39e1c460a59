package dev.havuz.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.pool.World.Client;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How pools divide a cap. */
class SharingTest {
  private static final Duration TRANSACTION = Duration.ofMillis(5);

  private World world = new World(1);

  @Test
  void busyPoolsReachMaxMinSharesAndThenCloseNothing() {
    for (int seed = 0; seed < 100; seed++) {
      world = new World(seed);
      SplittableRandom random = new SplittableRandom(seed);
      int[] demands = random.ints(random.nextInt(2, 9), 1, 20).toArray();
      int limit = random.nextInt(demands.length, IntStream.of(demands).sum() + 1);
      Cap<String> cap = world.cap(limit);
      List<Pool<String>> pools =
          IntStream.of(demands).mapToObj(clients -> busy(clients, List.of(cap))).toList();
      turns(40);
      world.retirements.clear();
      turns(40);

      int[] shares = pools.stream().mapToInt(pool -> pool.status().lent()).toArray();
      int largest = IntStream.of(shares).max().orElseThrow();
      for (int i = 0; i < shares.length; i++) {
        assertThat(shares[i])
            .as("seed %s", seed)
            .isBetween(Math.min(demands[i], largest - 1), demands[i]);
      }
      assertThat(IntStream.of(shares).sum()).as("seed %s", seed).isEqualTo(limit);
      assertThat(world.retirements).as("seed %s", seed).isEmpty();
    }
  }

  @Test
  void aQuietPoolTakesFromTheRichestAndKeepsItsConnectionBetweenRequests() {
    Cap<String> cap = world.cap(4);
    Pool<String> modest = pool(List.of(cap));
    useOnce(modest);
    Pool<String> hog = busy(20, List.of(cap));
    Client quiet = world.ask(pool(List.of(cap)), 0);

    world.served.remove(0).release();
    world.settle();
    assertThat(quiet.slot).isNotNull();
    assertThat(modest.status().idle()).isEqualTo(1);

    turns(195);
    assertThat(modest.status().idle()).isEqualTo(1);
    turns(10);
    assertThat(modest.status().idle()).isZero();
    assertThat(hog.status().lent()).isEqualTo(3);
  }

  @Test
  void quietPoolsPassAPlaceAmongThemselves() {
    Cap<String> cap = world.cap(4);
    useOnce(pool(List.of(cap)));
    Pool<String> hog = busy(20, List.of(cap));

    for (int i = 0; i < 10; i++) {
      turns(60);
      useOnce(pool(List.of(cap)));
      assertThat(hog.status().lent()).isEqualTo(3);
    }

    assertThat(world.retirements).hasSize(10);
  }

  @Test
  void aQuietPoolDoesNotWaitLongForARicherOneThatReleasesNothing() {
    Cap<String> cap = world.cap(3);
    useOnce(pool(List.of(cap)));
    busy(2, List.of(cap));
    Client quiet = world.ask(pool(List.of(cap)), 0);

    world.pass(Duration.ofNanos(Share.PAUSE_NANOS));
    world.settle();

    assertThat(quiet.slot).isNotNull();
  }

  @Test
  void moreBusyPoolsThanPlacesTakeTurnsAndAQuietOneGoesFirst() {
    Cap<String> cap = world.cap(2);
    List<Pool<String>> pools = IntStream.range(0, 6).mapToObj(i -> busy(1, List.of(cap))).toList();
    turns(100);
    world.retirements.clear();

    List<Client> done = turns(600);

    assertThat(world.retirements).as("one move for each place and turn").hasSizeLessThan(65);
    for (Pool<String> pool : pools) {
      assertThat(done.stream().filter(client -> client.pool == pool)).hasSizeBetween(150, 250);
    }
    Client quiet = world.ask(pool(List.of(cap)), 0);
    turns(1);
    assertThat(quiet.slot).isNotNull();
  }

  @Test
  void aPoolUnderTwoFullCapsIsServedThoughNoConnectionCountsAgainstBoth() {
    Cap<String> database = world.cap(2);
    Cap<String> user = world.cap(2);
    busy(10, List.of(database));
    busy(10, List.of(user));
    Client crossing = world.ask(pool(List.of(database, user)), 0);

    turns(2);

    assertThat(crossing.slot).isNotNull();
  }

  @Test
  void aPlaceIsNotKeptForEverForAPoolThatCannotUseIt() {
    Cap<String> database = world.cap(1);
    Cap<String> user = world.cap(1);
    busy(1, List.of(user));
    Client pinned = world.served.remove(0);
    busy(3, List.of(database));
    Client crossing = world.ask(pool(List.of(database, user)), 0);

    assertThat(turns(2000)).hasSizeGreaterThan(900);

    pinned.release();
    turns(250);
    assertThat(crossing.slot).isNotNull();
  }

  @Test
  void aTickVisitsOnlyThePoolsThatHaveSomethingDue() {
    Cap<String> cap = world.cap(0);
    IntStream.range(0, 1000).forEach(i -> useOnce(pool(List.of(cap))));
    Pool<String> busy = busy(1, List.of(cap));
    world.pass(TRANSACTION);

    assertThat(world.broker.agenda.due(0)).containsExactly(busy);

    world.pass(Duration.ofMinutes(10));
    assertThat(world.closing).hasSize(1000);
  }

  private Pool<String> pool(List<Cap<String>> caps) {
    return world.pool(World.limits(0, 0, 0), caps);
  }

  private Pool<String> busy(int clients, List<Cap<String>> caps) {
    Pool<String> pool = pool(caps);
    IntStream.range(0, clients).forEach(i -> world.ask(pool, 0));
    world.settle();
    return pool;
  }

  private void useOnce(Pool<String> pool) {
    Client client = world.ask(pool, 0);
    world.settle();
    world.served.remove(client);
    client.release();
  }

  private List<Client> turns(int count) {
    List<Client> done = new ArrayList<>();
    IntStream.range(0, count).forEach(i -> done.addAll(world.turn(TRANSACTION)));
    return done;
  }
}
