package dev.havuz.soak;

import dev.havuz.soak.Line.Protocol;
import dev.havuz.soak.Line.Setback;
import dev.havuz.testkit.wire.FragmentingStream;
import dev.havuz.testkit.wire.WireClient;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;

/** Makes one fault after another, and undoes each before the next. */
final class Saboteur implements Actor {
  private static final int MAX_PAUSE_MILLIS = 800;

  private static final List<String> DDL =
      List.of(
          Bank.VIEW,
          Bank.VIEW + " WHERE id > 0",
          "ALTER POLICY own_rows ON accounts " + Bank.OWN_ROWS,
          "CREATE INDEX by_id ON accounts (id); DROP INDEX by_id",
          "VACUUM ANALYZE accounts");

  private enum Fault {
    CANCEL(30),
    KILL_BACKEND(20),
    DDL_THROUGH_HAVUZ(6),
    DDL_BESIDE_HAVUZ(6),
    LOCK_TABLE(8),
    RELOAD(8),
    PAUSE(4),
    RECONNECT(2),
    STALL_NETWORK(6),
    FRAGMENT(4),
    CUT_NETWORK(5),
    RESTART_POSTGRES(1);

    private final int weight;

    Fault(int weight) {
      this.weight = weight;
    }
  }

  private final List<Fault> deck =
      Arrays.stream(Fault.values())
          .flatMap(fault -> Collections.nCopies(fault.weight, fault).stream())
          .toList();

  private final Rig rig;
  private final Journal journal;
  private final SplittableRandom random;
  private final List<Teller> tellers;

  Saboteur(Rig rig, Journal journal, SplittableRandom random, List<Teller> tellers) {
    this.rig = rig;
    this.journal = journal;
    this.random = random;
    this.tellers = tellers;
  }

  @Override
  public void step() throws InterruptedException {
    linger();
    Fault fault = any(deck);
    journal.count("fault " + fault);
    try {
      make(fault);
    } catch (Setback e) {
      journal.count("error " + e.getMessage());
    }
  }

  @Override
  public String toString() {
    return "the saboteur";
  }

  private void make(Fault fault) throws InterruptedException {
    switch (fault) {
      case CANCEL -> any(tellers).cancel();
      case KILL_BACKEND ->
          run(
              rig.direct(),
              "SELECT pg_terminate_backend(pid) FROM (SELECT pid FROM pg_stat_activity WHERE"
                  + " usename = user AND pid <> pg_backend_pid() ORDER BY state, random() LIMIT 1) s");
      case DDL_THROUGH_HAVUZ -> run(rig.pooled(), any(DDL));
      case DDL_BESIDE_HAVUZ -> run(rig.direct(), any(DDL));
      case LOCK_TABLE -> run(rig.direct(), "BEGIN; LOCK accounts; SELECT pg_sleep(0.1); COMMIT");
      case RELOAD -> run(rig.console(), "SET default_pool_size = " + any(List.of(2, 8)), "RELOAD");
      case PAUSE -> run(rig.console(), "PAUSE", "RESUME");
      case RECONNECT -> run(rig.console(), "RECONNECT");
      case STALL_NETWORK -> {
        rig.relay().hold();
        linger();
        rig.relay().release();
      }
      case FRAGMENT -> {
        rig.relay().fragmentReplies(() -> ThreadLocalRandom.current().nextInt(1, 100));
        linger();
        rig.relay().fragmentReplies(FragmentingStream.whole());
      }
      case CUT_NETWORK -> rig.relay().cut();
      case RESTART_POSTGRES -> rig.postgres().restart();
    }
  }

  private void run(WireClient.Builder login, String... commands) throws InterruptedException {
    try (Line line = new Line(login, Protocol.SIMPLE)) {
      for (String command : commands) {
        line.query(command);
        Thread.sleep(random.nextInt(100));
      }
    }
  }

  private void linger() throws InterruptedException {
    Thread.sleep(random.nextInt(MAX_PAUSE_MILLIS));
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
