package dev.havuz.server.catalog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.havuz.server.fuzz.FuzzTarget;
import java.util.List;

/** Any bytes as a statement, as the start of one and as a function's body. None may be refused. */
public final class ScannerFuzz implements FuzzTarget {
  @Override
  public List<String> seeds() {
    return List.of(
        "WITH w AS (SELECT t.f, 1::int FROM s.t WHERE a = $1 FOR UPDATE) SELECT set_config($2, 'x', true)",
        "BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL app.t TO 'a'; RESET ALL; SET ROLE r; COMMIT AND CHAIN",
        "PREPARE p (int) AS INSERT INTO t VALUES ($1); EXPLAIN EXECUTE p (1); DEALLOCATE PREPARE p; DISCARD ALL",
        "DO $x$ BEGIN EXECUTE format('SET %I = 1', 'a.b'); PERFORM current_setting('a.b', true); END $x$",
        "CREATE TEMP TABLE U&\"d\\0061\" (); DECLARE c CURSOR WITH HOLD FOR TABLE t; LISTEN c; COPY t FROM STDIN",
        "CREATE FUNCTION f() RETURNS int SET search_path = a BEGIN ATOMIC SELECT 1; END; DROP DATABASE IF EXISTS d");
  }

  @Override
  public void test(byte[] input) {
    for (boolean standardStrings : List.of(true, false)) {
      for (Scan.Reset reset : Scanner.scan(input, standardStrings).resets()) {
        FuzzTarget.check(
            reset.end() >= 0 && reset.end() <= input.length, "a RESET ends within the text");
      }
      FuzzTarget.check(
          !Scanner.scanStart(input, standardStrings).isWhole(), "a start is not the whole");
      FuzzTarget.check(
          new Shape(input, standardStrings).equals(new Shape(input.clone(), standardStrings)),
          "equal texts have one shape");
    }
    String text = new String(input, ISO_8859_1);
    Scanner.scanCode(text, new Scan());
    Scanner.holdsSql(text);
    Catalog.guessSettings(text);
  }
}
