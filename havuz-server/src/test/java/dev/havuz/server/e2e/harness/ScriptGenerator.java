package dev.havuz.server.e2e.harness;

import static dev.havuz.testkit.wire.Frontend.bind;
import static dev.havuz.testkit.wire.Frontend.closePortal;
import static dev.havuz.testkit.wire.Frontend.closeStatement;
import static dev.havuz.testkit.wire.Frontend.copyData;
import static dev.havuz.testkit.wire.Frontend.copyDone;
import static dev.havuz.testkit.wire.Frontend.copyFail;
import static dev.havuz.testkit.wire.Frontend.describePortal;
import static dev.havuz.testkit.wire.Frontend.describeStatement;
import static dev.havuz.testkit.wire.Frontend.execute;
import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.flush;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;

import dev.havuz.testkit.wire.Bytes;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Makes a script of random requests, valid or not, by three clients. It uses few names and texts so
 * that they collide often.
 *
 * <p>Nobody waits: the only writes add rows to a table without keys, and DDL comes between the
 * outermost turns.
 */
public final class ScriptGenerator extends Generator {
  private static final int TURNS = 14;
  private static final List<String> NAMES = List.of("s1", "s2", "s3");
  private static final List<String> STATEMENTS = List.of("", "s1", "s2", "s3");
  private static final List<String> PORTALS = List.of("", "", "p");
  private static final List<String> VALUES = List.of("1", "1", "2", "2", "3", "3", "0", "x");

  /** Each takes one integer. */
  private static final List<String> TEXTS =
      List.of(
          "SELECT * FROM t WHERE id >= $1 ORDER BY id",
          "SELECT v FROM t WHERE id = $1",
          "SELECT 6 / $1::int",
          "SELECT to_timestamp($1::int)",
          "SELECT count(*) FROM log WHERE n = $1",
          "INSERT INTO log VALUES ($1) RETURNING n",
          "SELECT * FROM missing WHERE n = $1");

  private static final List<String> COMMANDS =
      List.of(
          "",
          "SELECT n, count(*) FROM log GROUP BY n ORDER BY n",
          "SELECT to_timestamp(0)",
          "SELECT 1/0",
          "INSERT INTO log VALUES (9)",
          "DO $$ BEGIN RAISE NOTICE 'hello'; END $$",
          "COPY (SELECT id FROM t ORDER BY id) TO STDOUT",
          "SET TimeZone = 'Asia/Tokyo'",
          "SET LOCAL TimeZone = 'Europe/Istanbul'",
          "SET DateStyle = 'German'",
          "RESET ALL",
          "SAVEPOINT x",
          "ROLLBACK TO x",
          "DEALLOCATE ALL",
          "DISCARD ALL");

  private int addedColumns;

  private ScriptGenerator(long seed) {
    super(seed);
  }

  public static Script generate(long seed) {
    return new ScriptGenerator(seed).generate();
  }

  private Script generate() {
    script.setup("CREATE TABLE log (n int)");
    script.poolerSetting("max_prepared_statements", pick(List.of(2, 200)));
    for (String client : CLIENTS) {
      script.as(client).sync(parse("s1", pick(TEXTS)), parse("s2", pick(TEXTS)));
    }
    for (int i = 0; i < TURNS; i++) {
      if (oneIn(12)) {
        script.outside("ALTER TABLE t ADD c" + ++addedColumns + " int");
      }
      turn(CLIENTS);
    }
    return script;
  }

  @Override
  void turnOf(String client, List<String> others) {
    switch (random.nextInt(5)) {
      case 0 -> transaction(client, others);
      case 1 -> lateSync(client, others);
      default -> pipeline(3);
    }
  }

  private void transaction(String client, List<String> others) {
    script.query(pick(List.of("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ")));
    for (int left = 1 + random.nextInt(3); left > 0; left--) {
      interlude(client, others);
      pipeline(3);
    }
    script.query(pick(List.of("COMMIT", "ROLLBACK")));
  }

  /** Runs no statement before the interlude, since nothing would say when that had finished. */
  private void lateSync(String client, List<String> others) {
    script.send(some(2, this::definition), oneIn(2) ? flush() : Bytes.concat());
    interlude(client, others);
    script.sync(some(3, this::extendedWork));
  }

  @Override
  Bytes request() {
    Bytes rows =
        Bytes.concat(copyData(pick(VALUES) + "\n"), oneIn(4) ? copyFail("no") : copyDone());
    return switch (random.nextInt(12)) {
      case 0, 1 -> query(command());
      case 2 -> query(command() + "; " + command());
      case 3 ->
          oneIn(2)
              ? Bytes.concat(query("COPY log FROM STDIN"), rows)
              : Bytes.concat(extended("COPY log FROM STDIN"), rows, sync());
      default -> Bytes.concat(some(4, this::extendedWork), sync());
    };
  }

  private Bytes extendedWork() {
    String portal = pick(PORTALS);
    return switch (random.nextInt(12)) {
      case 0, 1 -> definition();
      case 2 -> extended(command());
      case 3 -> extended(pick(TEXTS), pick(VALUES));
      case 4 -> describeStatement(pick(STATEMENTS));
      case 5 ->
          Bytes.concat(
              bind(portal, pick(STATEMENTS), pick(VALUES)),
              describePortal(portal),
              execute(portal, 1));
      case 6 -> pick(List.of(execute(portal, 1), closePortal(portal), flush()));
      default -> run(pick(STATEMENTS), pick(VALUES));
    };
  }

  private Bytes definition() {
    String name = pick(STATEMENTS);
    return switch (random.nextInt(6)) {
      case 0 -> closeStatement(name);
      case 1, 2 -> parse(name, pick(TEXTS));
      default -> Bytes.concat(closeStatement(name), parse(name, pick(TEXTS)));
    };
  }

  private String command() {
    return switch (random.nextInt(10)) {
      case 0 -> "DEALLOCATE " + pick(NAMES);
      case 1 -> "EXECUTE " + pick(NAMES) + "(2)";
      default -> pick(COMMANDS);
    };
  }

  private Bytes some(int most, Supplier<Bytes> messages) {
    return Bytes.concat(Stream.generate(messages).limit(1 + random.nextInt(most)).toList());
  }
}
