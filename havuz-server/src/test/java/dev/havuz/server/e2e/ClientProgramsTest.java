package dev.havuz.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** PostgreSQL's own programs, with more clients than backends where they have several. */
class ClientProgramsTest {
  @AutoClose private final TestHavuz havuz = new TestHavuz().database("app", "pool_size=2").start();

  @BeforeEach
  void resetSchema() {
    SharedPostgres.resetSchema();
  }

  @Test
  void psql() throws IOException {
    Path commands = havuz.folder().resolve("commands.sql");
    Files.writeString(
        commands,
        """
        \\d t
        COPY t FROM STDIN;
        4\tfour
        \\.
        \\copy t TO STDOUT
        BEGIN;
        SELECT 1/0;
        ROLLBACK;
        \\set FETCH_COUNT 2
        SELECT * FROM t ORDER BY id;
        """);
    String[] arguments = {"--no-psqlrc", "--file=" + commands, "app"};
    String direct = run("psql", SharedPostgres.server().port(), arguments);
    SharedPostgres.resetSchema();
    assertThat(run("psql", havuz.port(), arguments)).isEqualTo(direct).contains("four", "t_pkey");
  }

  /**
   * In prepared mode pgbench prepares synchronously. With a thread for each client, one that waits
   * for a backend cannot keep another from ending its transaction.
   */
  @ParameterizedTest
  @ValueSource(strings = {"simple", "extended", "prepared"})
  void pgbench(String mode) {
    run("pgbench", havuz.port(), "--initialize", "--quiet", "app");
    String report =
        run(
            "pgbench",
            havuz.port(),
            "--protocol=" + mode,
            "--client=6",
            "--jobs=6",
            "--transactions=30",
            "app");
    assertThat(report).contains("actually processed: 180/180");
    String books =
        """
        SELECT count(*), sum(delta) = (SELECT sum(abalance) FROM pgbench_accounts)
        FROM pgbench_history
        """;
    assertThat(SharedPostgres.execute(books).rows()).containsExactly(List.of("180", "t"));
  }

  @Test
  void pgDumpAndPgRestore() {
    SharedPostgres.execute(
        """
        CREATE SCHEMA shop;
        CREATE TABLE shop.item (id serial PRIMARY KEY, name text NOT NULL);
        CREATE VIEW shop.digest AS SELECT md5(string_agg(name, '' ORDER BY id)) FROM shop.item;
        CREATE FUNCTION shop.twice(int) RETURNS int LANGUAGE sql AS 'SELECT 2 * $1';
        INSERT INTO shop.item (name) SELECT 'ürün ' || n FROM generate_series(1, 5000) n
        """);
    String contents =
        "SELECT md5 || shop.twice(last_value::int) FROM shop.digest, shop.item_id_seq";
    String before = SharedPostgres.execute(contents).value();
    String archive = havuz.folder().resolve("shop.dump").toString();

    run("pg_dump", havuz.port(), "--format=custom", "--schema=shop", "--file=" + archive, "app");
    SharedPostgres.resetSchema();
    run("pg_restore", havuz.port(), "--exit-on-error", "--dbname=app", archive);

    assertThat(SharedPostgres.execute(contents).value()).isEqualTo(before);
  }

  private static String run(String name, int port, String... arguments) {
    List<String> all =
        new ArrayList<>(
            List.of("--host=" + ThrowawayPostgres.HOST, "--port=" + port, "--username=app"));
    all.addAll(List.of(arguments));
    return Drivers.run(name, all.toArray(String[]::new));
  }
}
