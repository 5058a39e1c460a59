package dev.havuz.soak;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** What the actors were told and what they found. The first finding stops the soak. */
final class Journal {
  /** What a client knows of a transfer. */
  enum Outcome {
    COMMITTED,
    ROLLED_BACK,
    /** The connection ended while the commit was under way. */
    UNKNOWN
  }

  private final AtomicLong lastTransfer = new AtomicLong();
  private final Map<Long, Outcome> outcomes = new ConcurrentHashMap<>();
  private final Map<String, LongAdder> events = new ConcurrentHashMap<>();
  private final LongAdder operations = new LongAdder();
  private final Queue<String> findings = new ConcurrentLinkedQueue<>();
  private final CountDownLatch stopped = new CountDownLatch(1);

  private final Callable<String> scene;

  /** {@code scene} describes the state of things, which goes with the first finding. */
  Journal(Callable<String> scene) {
    this.scene = scene;
  }

  /** Runs an actor on this thread until the soak stops. */
  void follow(Actor actor) {
    try {
      while (stopped.getCount() > 0) {
        actor.step();
      }
    } catch (Exception e) {
      find(actor + ": " + e);
    } finally {
      actor.close();
    }
  }

  /** Holds other actors up meanwhile, whose leaving would change the scene. */
  private synchronized void find(String finding) {
    stop();
    findings.add(finding);
    if (findings.size() == 1) {
      try {
        findings.add(scene.call());
      } catch (Exception e) {
        findings.add("the state of Havuz could not be read: " + e);
      }
    }
  }

  void stop() {
    stopped.countDown();
  }

  boolean awaitStop(Duration wait) throws InterruptedException {
    return stopped.await(wait.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Returns the id of a new transfer, which must not take effect unless its commit is sent. */
  long newTransfer() {
    long id = lastTransfer.incrementAndGet();
    note(id, Outcome.ROLLED_BACK);
    return id;
  }

  void note(long transfer, Outcome outcome) {
    outcomes.put(transfer, outcome);
  }

  Map<Long, Outcome> outcomes() {
    return Map.copyOf(outcomes);
  }

  void count(String event) {
    events.computeIfAbsent(event, first -> new LongAdder()).increment();
  }

  void countOperation() {
    operations.increment();
  }

  long operations() {
    return operations.sum();
  }

  List<String> findings() {
    return List.copyOf(findings);
  }

  String summary() {
    outcomes.values().forEach(outcome -> count("transfer " + outcome));
    StringBuilder lines = new StringBuilder();
    new TreeMap<>(events)
        .forEach((event, count) -> lines.append("%9s  %s%n".formatted(count, event)));
    return lines.toString();
  }
}
