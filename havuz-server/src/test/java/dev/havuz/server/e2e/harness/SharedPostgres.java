package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;

/** The one PostgreSQL that this JVM's tests share, with an ordinary user who owns a database. */
public final class SharedPostgres {
  public static final String USER = "app";
  public static final String DATABASE = "app";

  /** A role that {@link #USER} may take. */
  public static final String OTHER_ROLE = "other";

  private static final String FRESH_SCHEMA =
      """
      DO $$
      DECLARE
        name name;
      BEGIN
        FOR name IN SELECT nspname FROM pg_namespace WHERE nspowner = current_user::regrole LOOP
          EXECUTE format('DROP SCHEMA %I CASCADE', name);
        END LOOP;
      END $$;
      CREATE SCHEMA public;
      CREATE TABLE t (id int PRIMARY KEY, v varchar(20));
      INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, 'three');
      """;

  private static final ThrowawayPostgres SERVER = start();

  /** Kept open, because a login costs more than most of what is run on it. */
  private static final WireClient OWNER =
      direct().parameter("lock_timeout", "10s").parameter("application_name", "owner").connect();

  private SharedPostgres() {}

  public static ThrowawayPostgres server() {
    return SERVER;
  }

  /** Prepares a login that goes straight to PostgreSQL. */
  public static WireClient.Builder direct() {
    return SERVER.client().user(USER).database(DATABASE);
  }

  /** Runs SQL straight on PostgreSQL as {@link #USER}, and throws if it fails. */
  public static synchronized Reply execute(String sql) {
    return OWNER.query(sql).orThrow();
  }

  /** Drops the user's schemas, and makes public anew with three rows in {@code t (id, v)}. */
  public static void resetSchema() {
    execute(FRESH_SCHEMA);
  }

  private static ThrowawayPostgres start() {
    ThrowawayPostgres server =
        ThrowawayPostgres.builder()
            .setting("max_connections", 200)
            // Its workers would make plans, and so notices and row orders, depend on timing.
            .setting("autovacuum", "off")
            // Keeps huge statements out of the log.
            .setting("log_min_error_statement", "panic")
            .start();
    server.execute(
        "CREATE ROLE %s; CREATE ROLE %s; CREATE USER %s IN ROLE %1$s, %2$s"
            .formatted(OTHER_ROLE, Intruder.NAME, USER));
    server.execute("CREATE DATABASE %s OWNER %s".formatted(DATABASE, USER));
    server.execute(DATABASE, "ALTER SCHEMA public OWNER TO " + USER + ";" + Intruder.SCHEMA);
    return server;
  }
}
