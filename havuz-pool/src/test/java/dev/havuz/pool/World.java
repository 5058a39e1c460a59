package dev.havuz.pool;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Pools on a clock that only the test moves, with a record of what they decide. */
final class World {
  static final int LANES = 4;

  final Deque<Slot<String>> opening = new ArrayDeque<>();
  final Deque<Slot<String>> closing = new ArrayDeque<>();
  final Deque<Slot<String>> cleaning = new ArrayDeque<>();
  final List<Retirement> retirements = new ArrayList<>();
  final List<Client> served = new ArrayList<>();
  final Broker<String> broker;
  boolean wantsMinimum = true;
  Consumer<Slot<String>> onOpen = slot -> {};
  private long now = 1_000_000;
  private int opened;

  World(long seed) {
    broker = new Broker<>(LANES, () -> now, new SplittableRandom(seed));
  }

  static PoolLimits limits(int size, int minimum, int reserve) {
    return new PoolLimits(
        size,
        minimum,
        reserve,
        Duration.ofSeconds(5),
        Duration.ofMinutes(2),
        Duration.ofMinutes(10),
        Duration.ofHours(1),
        Duration.ofSeconds(15),
        Duration.ofMillis(100));
  }

  /** Many times quicker than an assertion library, which thousands of seeds need. */
  static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  Cap<String> cap(int limit) {
    Cap<String> cap = broker.newCap();
    cap.limit(limit);
    return cap;
  }

  /** Has each client that was served finish and ask again, a little later. Returns those. */
  List<Client> turn(Duration time) {
    pass(time);
    List<Client> done = List.copyOf(served);
    served.clear();
    for (Client client : done) {
      client.release();
      ask(client.pool, client.lane);
    }
    settle();
    return done;
  }

  Pool<String> pool(int size) {
    return pool(limits(size, 0, 0), List.of());
  }

  Pool<String> pool(PoolLimits limits, List<Cap<String>> caps) {
    return broker.newPool(new Recorder(), limits, caps);
  }

  Client ask(Pool<String> pool, int lane) {
    Client client = new Client(pool, lane);
    client.acquire();
    return client;
  }

  Client askForOwn(Pool<String> pool, int lane) {
    Client client = new Client(pool, lane);
    client.dedicated = true;
    client.acquire();
    return client;
  }

  void pass(Duration time) {
    now += time.toNanos();
    broker.tick();
  }

  void openOne() {
    Slot<String> slot = opening.remove();
    slot.pool.opened(slot, "c" + ++opened);
  }

  void closeOne() {
    Slot<String> slot = closing.remove();
    slot.pool.closed(slot);
  }

  /** Lets every connect and close that is under way succeed. */
  void settle() {
    for (int steps = 0; !opening.isEmpty() || !closing.isEmpty(); steps++) {
      check(steps < 500, "connections open and close with no new event");
      if (closing.isEmpty()) {
        openOne();
      } else {
        closeOne();
      }
    }
  }

  final class Client extends Waiter<String> {
    final Pool<String> pool;
    Slot<String> slot;
    Exception refusal;
    boolean timedOut;
    boolean dedicated;
    boolean roundRobin;

    Client(Pool<String> pool, int lane) {
      super(lane);
      this.pool = pool;
    }

    void acquire() {
      slot = null;
      Slot<String> idle = pool.acquire(this);
      if (idle != null) {
        granted(idle);
      }
    }

    @Override
    protected boolean isDedicated() {
      return dedicated;
    }

    @Override
    protected boolean takesLongestIdle() {
      return roundRobin;
    }

    boolean isAnswered() {
      return slot != null || timedOut || refusal != null;
    }

    void release() {
      pool.release(slot, lane, false);
    }

    @Override
    protected void granted(Slot<String> granted) {
      check(!isAnswered(), "answered twice");
      check(granted.dedicated == dedicated, "opened for another kind of waiter");
      slot = granted;
      served.add(this);
    }

    @Override
    protected void timedOut() {
      check(!isAnswered(), "answered twice");
      timedOut = true;
    }

    @Override
    protected void refused(Exception cause) {
      check(!isAnswered(), "answered twice");
      refusal = cause;
    }
  }

  private final class Recorder implements Connector<String> {
    @Override
    public void open(Slot<String> slot) {
      opening.add(slot);
      onOpen.accept(slot);
    }

    @Override
    public void close(Slot<String> slot, Retirement reason) {
      closing.add(slot);
      retirements.add(reason);
    }

    @Override
    public void clean(Slot<String> slot) {
      cleaning.add(slot);
    }

    @Override
    public boolean wantsMinimum() {
      return wantsMinimum;
    }
  }
}
