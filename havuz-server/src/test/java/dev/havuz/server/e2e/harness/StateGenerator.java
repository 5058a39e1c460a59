package dev.havuz.server.e2e.harness;

import static dev.havuz.testkit.wire.Frontend.extended;
import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.query;
import static dev.havuz.testkit.wire.Frontend.run;
import static dev.havuz.testkit.wire.Frontend.sync;

import dev.havuz.testkit.wire.Bytes;
import java.util.List;

/**
 * Makes a script in which three clients change their sessions at random, fail, roll back and look
 * at the outcome.
 */
public final class StateGenerator extends Generator {
  private static final int TURNS = 16;

  private static final String OBJECTS =
      """
      CREATE SCHEMA s;
      CREATE TABLE s.t (LIKE t);
      INSERT INTO s.t VALUES (1, 'uno'), (2, 'dos');
      CREATE TABLE log (n int);
      CREATE FUNCTION enter(n int) RETURNS text LANGUAGE sql
        AS $$ SELECT set_config('app.tenant', n::text, false) $$;
      -- On no path, since errors name a function as it was seen when a backend first ran it.
      CREATE SCHEMA aside;
      CREATE FUNCTION aside.late() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN PERFORM public.enter(6 / (NEW.n - 1)); RETURN NULL; END $$;
      CREATE CONSTRAINT TRIGGER late AFTER INSERT ON log INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION aside.late();
      CREATE VIEW hidden AS SELECT set_config('work_mem', '8MB', false);
      ALTER TABLE t ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON t USING (id::text = current_setting('app.tenant', true));
      GRANT USAGE ON SCHEMA public, s TO PUBLIC;
      GRANT ALL ON t, s.t, log, hidden TO PUBLIC
      """;

  private static final String LOOK =
      """
      SELECT current_user, current_setting('app.tenant'), current_setting('work_mem'),
        current_setting('search_path'), current_setting('default_transaction_isolation'),
        to_timestamp(0), array(SELECT v FROM t ORDER BY id),
        array(SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()),
        array(SELECT statement FROM pg_cursors WHERE is_holdable),
        array(SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())\
      """;

  /** A question mark stands for a small number. */
  private static final List<String> COMMANDS =
      List.of(
          "SET app.tenant = ?",
          "SET LOCAL app.tenant = '?'",
          "RESET app.tenant",
          "SELECT set_config('app.tenant', '?', false)",
          "SELECT set_config('app.tenant', '?', true)",
          "SELECT public.enter(?)",
          "INSERT INTO public.log VALUES (?)",
          "SET work_mem = '?MB'",
          "SET work_mem TO DEFAULT",
          "SET work_mem = 'much'",
          "SET shared_preload_libraries = 'x'",
          "TABLE public.hidden",
          "UPDATE pg_settings SET setting = '?MB' WHERE name = 'work_mem'",
          "DO $$ BEGIN EXECUTE 'SET work_mem = ' || ?00; END $$",
          "SET TIME ZONE ?",
          "SET DateStyle = German",
          "SET search_path = s, public",
          "SET LOCAL search_path = s",
          "RESET search_path",
          "SET ROLE other",
          "SET LOCAL ROLE other",
          "RESET ROLE",
          "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ",
          "RESET ALL",
          "DISCARD ALL",
          "PREPARE p? AS SELECT v FROM t ORDER BY id",
          "EXECUTE p?",
          "DEALLOCATE p?",
          "SAVEPOINT x",
          "ROLLBACK TO x",
          "SELECT 1/0",
          LOOK,
          LOOK);

  /** What pins a client; the question mark is its own number, so that locks never meet. */
  private static final List<String> PINS =
      List.of(
          "SELECT pg_advisory_lock(?)",
          "CREATE TEMP TABLE own? ()",
          "DECLARE c CURSOR WITH HOLD FOR SELECT ?");

  private StateGenerator(long seed) {
    super(seed);
  }

  public static Script generate(long seed) {
    return new StateGenerator(seed).generate();
  }

  private Script generate() {
    script.setup(OBJECTS);
    for (String client : CLIENTS) {
      script.as(client);
      if (oneIn(2)) {
        script.startup("options", "-c work_mem=5MB -c app.tenant=2 -c DateStyle=SQL");
      }
      // Whether a setting that was never made reads as NULL in mid-transaction is left open.
      script.query("SET app.tenant = 1").sync(parse("look", LOOK));
    }
    for (int i = 0; i < TURNS; i++) {
      turn(CLIENTS);
    }
    return script;
  }

  @Override
  void turnOf(String client, List<String> others) {
    switch (random.nextInt(6)) {
      case 0, 1 -> {
        script.query("BEGIN");
        work(client, others);
        script.query(pick(List.of("COMMIT", "COMMIT", "ROLLBACK")));
      }
      case 2 -> {
        script.pinned(true).query(pick(PINS).replace("?", "" + CLIENTS.indexOf(client)));
        work(client, others);
        script.query("SELECT pg_advisory_unlock_all(); CLOSE ALL; DISCARD TEMP").pinned(false);
      }
      default -> pipeline(2);
    }
    script.query(LOOK);
  }

  private void work(String client, List<String> others) {
    for (int left = 1 + random.nextInt(3); left > 0; left--) {
      interlude(client, others);
      pipeline(2);
    }
  }

  @Override
  Bytes request() {
    String bound = "SELECT set_config($1, $2, $3)";
    return switch (random.nextInt(8)) {
      case 0, 1 -> query(command());
      case 2 -> query(command() + "; " + command() + "; " + command());
      case 3, 4 -> Bytes.concat(extended(command()), sync());
      case 5 -> Bytes.concat(extended(command()), extended(command()), sync());
      case 6 -> Bytes.concat(extended(bound, "app.tenant", number(), "" + oneIn(2)), sync());
      default -> Bytes.concat(run("look"), sync());
    };
  }

  private String command() {
    return pick(COMMANDS).replace("?", number());
  }

  private String number() {
    return String.valueOf(1 + random.nextInt(3));
  }
}
