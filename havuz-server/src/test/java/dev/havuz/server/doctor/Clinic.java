package dev.havuz.server.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.config.Config;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.testkit.ThrowawayPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A server that asks for SCRAM, with a database {@code shop} whose row-level security is sound. */
final class Clinic {
  static final ThrowawayPostgres SERVER = start();

  /** The entry's keys that lead to the server. */
  static final String AT = "host=127.0.0.1 port=" + SERVER.port();

  static final String SHOP = "shop = " + AT + " user=app password=secret";

  private static final String SOUND_SCHEMA =
      """
      DROP SCHEMA public CASCADE;
      CREATE SCHEMA public;
      GRANT ALL ON SCHEMA public TO public;
      ALTER ROLE app NOSUPERUSER NOBYPASSRLS;
      ALTER ROLE app RESET ALL;
      ALTER DATABASE shop RESET ALL;
      REVOKE owner, pg_read_all_stats FROM app;
      SET ROLE owner;
      CREATE FUNCTION tenant() RETURNS text STABLE LANGUAGE sql
        AS $$ SELECT current_setting('app.tenant') $$;
      CREATE FUNCTION label() RETURNS text IMMUTABLE LANGUAGE sql
        AS $$ SELECT 'current_setting(x)' /* tenant() */ $$;
      CREATE TABLE orders (id int, tenant text, "user" text);
      INSERT INTO orders VALUES (1, 'a'), (2, 'a'), (3, 'b');
      ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY own ON orders USING (tenant = tenant() AND "user" IS DISTINCT FROM 'current_user');
      CREATE VIEW recent AS SELECT * FROM orders;
      GRANT ALL ON orders, recent TO app;
      RESET ROLE;
      CREATE VIEW audit AS SELECT * FROM orders;
      """;

  private final Path folder;

  Clinic(Path folder) {
    this.folder = folder;
    sql(SOUND_SCHEMA);
  }

  static List<List<String>> sql(String sql) {
    return SERVER.execute("shop", sql);
  }

  static Doctor.Options options(int poolers, int idleSeconds, TenantTrial trial) {
    return new Doctor.Options(
        null, null, null, poolers, Duration.ofSeconds(idleSeconds), Duration.ofSeconds(30), trial);
  }

  Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  Config config(String databases, String settings) throws Exception {
    Path users = folder.resolve("users.txt");
    if (!Files.exists(users)) {
      Files.writeString(users, "\"app\" \"secret\"");
    }
    return Config.load(
        write(
            "havuz.ini",
            "[databases]\n%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nauth_file = %s\n%s"
                .formatted(databases, users, settings)));
  }

  Report examine(String databases, String settings) throws Exception {
    return Doctor.examine(config(databases, settings), options(1, 3600, null));
  }

  Report examine() throws Exception {
    return examine(SHOP, "");
  }

  /** Asserts that this is all that was found. */
  static Finding only(Report report, Kind kind, Finding.Severity severity) {
    assertThat(report.findings()).hasSize(1);
    Finding finding = report.findings().get(0);
    assertThat(finding.kind()).as(finding.toString()).isEqualTo(kind);
    assertThat(finding.severity()).as(finding.toString()).isEqualTo(severity);
    return finding;
  }

  private static ThrowawayPostgres start() {
    ThrowawayPostgres server =
        ThrowawayPostgres.builder()
            .setting("max_connections", 50)
            .setting("password_encryption", "scram-sha-256")
            .hba("host all app,clerk all scram-sha-256")
            .start();
    server.execute(
        "CREATE ROLE owner; CREATE USER app PASSWORD 'secret'; CREATE USER clerk PASSWORD 'other'");
    server.execute("CREATE DATABASE shop");
    return server;
  }
}
