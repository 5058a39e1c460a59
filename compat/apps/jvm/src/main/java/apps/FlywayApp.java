package apps;

import static apps.Support.expect;
import static apps.Support.sql;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.util.concurrent.atomic.AtomicInteger;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.FluentConfiguration;
import org.flywaydb.core.internal.license.VersionPrinter;
import org.flywaydb.database.postgresql.PostgreSQLConfigurationExtension;

/** Flyway. Its migrations name no schema, so they rely on the search_path that it sets. */
final class FlywayApp {
  private FlywayApp() {}

  static void run() throws Exception {
    System.out.println("version: " + VersionPrinter.getVersion());
    try (HikariDataSource pool = Support.pool(Support.OWN, 4)) {
      // By default it locks on one connection and migrates on another, which fills a pool of 2.
      expect("applied", flyway(pool, "alone").load().migrate().migrationsExecuted, 2);

      // With a session lock it needs only one, so that two instances can race.
      AtomicInteger applied = new AtomicInteger();
      try (Connection db = pool.getConnection()) {
        sql(db, "CREATE SCHEMA raced");
      }
      Support.together(
          2,
          n -> {
            FluentConfiguration racer = flyway(pool, "raced");
            racer
                .getConfigurationExtension(PostgreSQLConfigurationExtension.class)
                .setTransactionalLock(false);
            applied.addAndGet(racer.load().migrate().migrationsExecuted);
          });
      expect("applied in a race", applied.get(), 2);

      try (Connection db = pool.getConnection()) {
        expect("locks while alone", sql(db, "SELECT locks FROM alone.tickets"), "1");
        expect("locks in the race", sql(db, "SELECT locks FROM raced.tickets"), "1");
        expect("locks left", sql(db, "TABLE advisory_locks"), "0");
        expect("restored state", sql(db, "TABLE session_state"), "compat public");
      }
    }
  }

  private static FluentConfiguration flyway(HikariDataSource pool, String schema) {
    return Flyway.configure().dataSource(pool).schemas(schema);
  }
}
