package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.wire.WireClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** The intruders of one run. Their choices are seeded, so a failure repeats. */
final class Crowd implements AutoCloseable {
  private final Supplier<WireClient.Builder> logins;
  private final List<SentMessage> parses;
  private final Random random;
  private final boolean tenants;
  private final List<Intruder> intruders = new ArrayList<>();

  Crowd(Supplier<WireClient.Builder> logins, List<SentMessage> parses, long seed, boolean tenants) {
    this.tenants = tenants;
    this.logins = logins;
    this.parses = parses;
    this.random = new Random(seed);
  }

  /**
   * Takes all the spare backends at once, which also proves that the pooler has let go of them.
   * Gives back only some, so that the script's next step often lands on another one.
   */
  void intrude(int spareBackends) {
    intruders.forEach(Intruder::release);
    if (spareBackends == 0) {
      return;
    }
    while (intruders.size() < spareBackends) {
      intruders.add(new Intruder(logins.get(), tenants));
    }
    Collections.shuffle(intruders, random);
    List<Intruder> visitors = new ArrayList<>(intruders.subList(0, spareBackends));
    visitors.forEach(this::visit);
    Collections.shuffle(visitors, random);
    visitors.subList(0, 1 + random.nextInt(spareBackends)).forEach(Intruder::release);
  }

  @Override
  public void close() {
    intruders.forEach(Intruder::close);
  }

  private void visit(Intruder intruder) {
    intruder.take();
    if (!parses.isEmpty()) {
      intruder.imitate(parses.get(random.nextInt(parses.size())));
    }
  }
}
