package dev.havuz.soak;

import dev.havuz.soak.Journal.Outcome;
import dev.havuz.soak.Line.Protocol;
import dev.havuz.soak.Line.Setback;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A client of the bank. It checks every answer against the tenant that it has asked for. */
final class Teller implements Actor {
  private static final String MOVE =
      "UPDATE accounts SET balance = balance + $2 WHERE id = $1 RETURNING tenant";
  private static final String RECORD = "INSERT INTO transfers VALUES ($1, $2, $3, $4, $5)";

  private final Rig rig;
  private final Journal journal;
  private final SplittableRandom random;
  private final long beatNanos;
  private volatile @Nullable Line line;

  /** The tenant outside transactions, if there is one. */
  private @Nullable String sessionTenant;

  Teller(Rig rig, Journal journal, SplittableRandom random, Duration beat) {
    this.rig = rig;
    this.journal = journal;
    this.random = random;
    this.beatNanos = Math.max(1, beat.toNanos());
  }

  @Override
  public void step() throws InterruptedException {
    // All tellers wake together, so that their reads are batched.
    TimeUnit.NANOSECONDS.sleep(beatNanos - Math.floorMod(System.nanoTime(), beatNanos));
    try {
      Line open = line;
      if (open == null) {
        connect();
      } else if (open.inTransaction()) {
        open.run("ROLLBACK");
      } else {
        operate(open);
        journal.countOperation();
      }
    } catch (Setback e) {
      journal.count("error " + e.getMessage());
      if (e.isFatal()) {
        close();
      }
    }
  }

  /** Safe for any thread. */
  void cancel() {
    Line open = line;
    if (open != null) {
      open.cancel();
    }
  }

  @Override
  public void close() {
    Line open = line;
    line = null;
    if (open != null) {
      open.close();
    }
  }

  @Override
  public String toString() {
    return "a client of tenant " + sessionTenant;
  }

  private void connect() {
    WireClient.Builder login = rig.pooled();
    sessionTenant = random.nextBoolean() ? anyTenant() : null;
    if (sessionTenant != null) {
      login.parameter("options", "-c app.tenant=" + sessionTenant);
    }
    line = new Line(login, Protocol.values()[random.nextInt(Protocol.values().length)]);
  }

  private void operate(Line open) {
    int dice = random.nextInt(1000);
    if (dice < 650) {
      read(open, sessionTenant);
    } else if (dice < 850) {
      transferInSteps(open);
    } else if (dice < 970) {
      transferAtOnce(open);
    } else if (dice < 985) {
      switchTenant(open);
    } else if (dice < 990) {
      holdLock(open);
    } else if (dice < 995) {
      holdTemporaryTable(open);
    } else if (dice < 998) {
      open.query("SELECT pg_sleep(0.2)");
    } else {
      // Unless Havuz cancels these, they soon fill the pool.
      open.start("SELECT pg_sleep(3600)");
      close();
    }
  }

  /** The tenant's rows alone, whose sum no transfer changes, in answer to this very request. */
  private void read(Line open, @Nullable String tenant) {
    String nonce = Long.toString(random.nextLong());
    String from = random.nextInt(4) == 0 ? "holdings" : "accounts";
    String sql = "SELECT tenant, sum(balance), $1::text FROM " + from + " GROUP BY tenant";
    String total = Integer.toString(Bank.ACCOUNTS * Bank.OPENING_BALANCE);
    expect(
        sql,
        open.run(sql, nonce).rows(),
        tenant == null ? List.of() : List.of(List.of(tenant, total, nonce)));
  }

  private void transferInSteps(Line open) {
    long id = journal.newTransfer();
    Transfer transfer = Transfer.any(random);
    open.run("BEGIN");
    String tenant = sessionTenant;
    if (tenant == null || random.nextBoolean()) {
      tenant = anyTenant();
      if (random.nextBoolean()) {
        open.query("SET LOCAL app.tenant = '" + tenant + "'");
      } else {
        open.run("SELECT set_config('app.tenant', $1, true)", tenant);
      }
    }
    expectValue(MOVE, open.run(MOVE, transfer.source(), -transfer.amount()), tenant);
    expectValue(MOVE, open.run(MOVE, transfer.target(), transfer.amount()), tenant);
    open.run(RECORD, id, tenant, transfer.source(), transfer.target(), transfer.amount());
    read(open, tenant);
    int ending = random.nextInt(100);
    if (ending == 0) {
      close();
    } else if (ending < 10) {
      open.run("ROLLBACK");
    } else {
      expect("COMMIT", commit(id, () -> open.run("COMMIT")).tags(), List.of("COMMIT"));
    }
  }

  private void transferAtOnce(Line open) {
    long id = journal.newTransfer();
    Transfer transfer = Transfer.any(random);
    String tenant = sessionTenant == null ? anyTenant() : sessionTenant;
    Object[] values = {id, transfer.source(), transfer.target(), transfer.amount()};
    Supplier<Reply> request =
        sessionTenant == null
            ? () ->
                open.query(
                    "BEGIN; SET LOCAL app.tenant = '%s'; ".formatted(tenant)
                        + "SELECT transfer(%s, %s, %s, %s); COMMIT".formatted(values))
            : () -> open.run("SELECT transfer($1, $2, $3, $4)", values);
    expectValue("transfer()", commit(id, request), tenant);
  }

  private Reply commit(long id, Supplier<Reply> request) {
    journal.note(id, Outcome.UNKNOWN);
    try {
      Reply reply = request.get();
      journal.note(id, Outcome.COMMITTED);
      return reply;
    } catch (Setback e) {
      journal.note(id, e.isFatal() ? Outcome.UNKNOWN : Outcome.ROLLED_BACK);
      throw e;
    }
  }

  private void switchTenant(Line open) {
    String tenant = anyTenant();
    open.query("SET app.tenant = '" + tenant + "'");
    sessionTenant = tenant;
  }

  private void holdLock(Line open) {
    long key = random.nextLong();
    pinned(
        () -> {
          open.run("SELECT pg_advisory_lock($1::bigint)", key);
          read(open, sessionTenant);
          expectValue("unlock", open.run("SELECT pg_advisory_unlock($1::bigint)", key), "t");
        });
  }

  private void holdTemporaryTable(Line open) {
    String secret = Long.toString(random.nextLong());
    pinned(
        () -> {
          open.query("CREATE TEMP TABLE scratch AS SELECT " + secret);
          read(open, sessionTenant);
          expectValue("scratch", open.query("TABLE scratch"), secret);
          open.query("DROP TABLE scratch");
        });
  }

  /** Work that is cut short would hold its backend for good, so the client then leaves. */
  private void pinned(Runnable work) {
    try {
      work.run();
    } catch (Setback e) {
      close();
      throw e;
    }
  }

  private String anyTenant() {
    return "t" + random.nextInt(1, Bank.TENANTS + 1);
  }

  private static void expectValue(String what, Reply reply, String value) {
    expect(what, reply.rows(), List.of(List.of(value)));
  }

  private static void expect(String what, List<?> actual, List<?> expected) {
    if (!actual.equals(expected)) {
      throw new IllegalStateException(what + " gave " + actual + ", not " + expected);
    }
  }

  /** The source is the lower account, so that transfers do not deadlock. */
  private record Transfer(int source, int target, int amount) {
    static Transfer any(SplittableRandom random) {
      int source = random.nextInt(1, Bank.ACCOUNTS);
      return new Transfer(
          source, random.nextInt(source + 1, Bank.ACCOUNTS + 1), random.nextInt(-100, 100) | 1);
    }
  }
}
