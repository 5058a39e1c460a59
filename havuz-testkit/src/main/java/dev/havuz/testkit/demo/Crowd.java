package dev.havuz.testkit.demo;

import dev.havuz.testkit.wire.WireClient;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Clients that, like an application's, stay connected but are idle most of the time. */
final class Crowd implements AutoCloseable {
  private static final String QUERY = "SELECT pg_backend_pid(), pg_sleep(0.002)";
  private static final int MEAN_PAUSE_MILLIS = 100;

  private final ExecutorService threads;
  private final Set<Integer> clientsServed = new HashSet<>();
  private final Set<String> backendPids = new HashSet<>();
  private int queries;
  private @Nullable RuntimeException failure;

  /** How many clients made how many queries, and how many backends answered them. */
  record Tally(int clients, int queries, int backends) {}

  Crowd(WireClient.Builder login, int size) {
    threads = Executors.newFixedThreadPool(size);
    for (int i = 0; i < size; i++) {
      int id = i;
      threads.execute(() -> runClient(id, login));
    }
  }

  /** Returns what has happened since the last call, or throws if a client has failed. */
  synchronized Tally takeTally() {
    if (failure != null) {
      throw failure;
    }
    Tally tally = new Tally(clientsServed.size(), queries, backendPids.size());
    clientsServed.clear();
    backendPids.clear();
    queries = 0;
    return tally;
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private void runClient(int id, WireClient.Builder login) {
    try (WireClient client = login.connect()) {
      while (true) {
        count(id, client.query(QUERY).value());
        Thread.sleep(ThreadLocalRandom.current().nextInt(2 * MEAN_PAUSE_MILLIS));
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  private synchronized void count(int id, String backendPid) {
    clientsServed.add(id);
    backendPids.add(backendPid);
    queries++;
  }

  private synchronized void fail(RuntimeException e) {
    failure = e;
  }
}
