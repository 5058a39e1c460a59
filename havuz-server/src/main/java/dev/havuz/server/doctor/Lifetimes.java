package dev.havuz.server.doctor;

import dev.havuz.pgwire.sql.SqlText;
import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Settings;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import java.time.Duration;
import java.util.List;

/** Finds pools whose idle connections the server would close before Havuz does. */
final class Lifetimes {
  private static final Duration MARGIN = Duration.ofMinutes(1);

  /**
   * The {@code idle_session_timeout} of each login, in milliseconds. This session's own value
   * stands for the server's, unless it was set for the session's role.
   */
  private static final String TIMEOUTS =
      """
      SELECT r.rolname, CASE WHEN own.source = 'session' THEN own.setting::numeric ELSE coalesce(
        (SELECT round(extract(epoch FROM
            CASE WHEN value ~ '[a-z]' THEN value ELSE value || 'ms' END::interval) * 1000)::numeric
         FROM pg_db_role_setting s, unnest(s.setconfig) item, split_part(item, '=', 2) value
         WHERE split_part(item, '=', 1) = own.name AND s.setrole IN (0, r.oid)
           AND s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
         ORDER BY s.setrole DESC, s.setdatabase DESC LIMIT 1),
        CASE WHEN own.source LIKE '%user' THEN 0 ELSE own.setting::numeric END) END
      FROM pg_roles r, pg_settings own
      WHERE r.rolname = ANY ($1::name[]) AND own.name = 'idle_session_timeout'
      ORDER BY 1""";

  private Lifetimes() {}

  static void check(Config config, Site site, List<Login> logins, Report report)
      throws Visit.Failure {
    Database database = site.database();
    for (Site.Row row :
        site.ask(TIMEOUTS, SqlText.array(logins.stream().map(Login::name).toList()))) {
      String user = row.text(0);
      Duration timeout = Duration.ofMillis(row.number(1));
      Duration safe = timeout.minus(MARGIN);
      Duration lifetime = config.get(Settings.SERVER_LIFETIME, database, user);
      Duration idle = config.get(Settings.SERVER_IDLE_TIMEOUT);
      boolean keepsMinimum = config.get(Settings.MIN_POOL_SIZE, database, user) > 0;
      boolean idlesOut = !keepsMinimum && !idle.isZero() && idle.compareTo(safe) <= 0;
      if (timeout.isZero() || lifetime.isZero() || lifetime.compareTo(safe) <= 0 || idlesOut) {
        continue;
      }
      report.add(
          Kind.OUTLIVES_SERVER_TIMEOUT,
          Severity.WARNING,
          "login " + user + " in " + site,
          "The server's idle_session_timeout is "
              + timeout.toSeconds()
              + " s. server_lifetime is "
              + lifetime.toSeconds()
              + " s, and "
              + (keepsMinimum
                  ? "min_pool_size suspends server_idle_timeout"
                  : "server_idle_timeout is " + idle.toSeconds() + " s")
              + ", so the server may close a connection just as it is lent.",
          (safe.toSeconds() > 0
                  ? "Set "
                      + (keepsMinimum ? "server_lifetime" : "server_idle_timeout")
                      + " = "
                      + safe.toSeconds()
                      + ", or run "
                  : "Run ")
              + "ALTER ROLE "
              + SqlText.identifier(user)
              + " SET idle_session_timeout = 0;");
    }
  }
}
