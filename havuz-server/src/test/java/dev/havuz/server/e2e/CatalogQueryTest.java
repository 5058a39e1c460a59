package dev.havuz.server.e2e;

import static dev.havuz.testkit.wire.Frontend.parse;
import static dev.havuz.testkit.wire.Frontend.sync;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.catalog.CatalogQuery;
import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.testkit.wire.WireClient;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The cost of a lookup must not grow with the size of the catalog. */
class CatalogQueryTest {
  private static final Pattern COUNT = Pattern.compile("(?:rows=|loops=|Filter: )(\\d+)");
  private static final int TABLES = 400;

  /** The statistics know nothing of these, as just after a restore. */
  private static final String MANY_OBJECTS =
      """
      CREATE TABLE parent ();
      DO $$ BEGIN FOR i IN 1..%d LOOP EXECUTE replace('
        CREATE TABLE t# (n serial CHECK (n > 0)) INHERITS (parent);
        ALTER TABLE t# ENABLE ROW LEVEL SECURITY;
        CREATE POLICY p ON t# USING (true);
        CREATE TRIGGER g BEFORE UPDATE ON t# EXECUTE FUNCTION suppress_redundant_updates_trigger()
      ', '#', i::text); END LOOP; END $$
      """
          .formatted(TABLES);

  @Test
  void readsOnlyTheRowsOfItsNames() {
    SharedPostgres.server().execute("CREATE DATABASE vast");
    try (WireClient client = SharedPostgres.server().client().database("vast").connect()) {
      client.query(MANY_OBJECTS).orThrow();
      client.query("SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off").orThrow();
      client.request(parse("lookup", CatalogQuery.SQL), sync()).orThrow();

      String plan =
          client
              .query("EXPLAIN (ANALYZE, COSTS OFF) EXECUTE lookup ('{t7,\"\"}')")
              .orThrow()
              .rows()
              .stream()
              .map(row -> row.get(0))
              .collect(joining("\n"));

      assertThat(COUNT.matcher(plan).results().map(count -> Integer.parseInt(count.group(1))))
          .as(plan)
          .isNotEmpty()
          .allMatch(rows -> rows < TABLES / 4);
    } finally {
      SharedPostgres.server().execute("DROP DATABASE vast (FORCE)");
    }
  }
}
