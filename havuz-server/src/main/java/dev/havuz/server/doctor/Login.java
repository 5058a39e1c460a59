package dev.havuz.server.doctor;

import dev.havuz.pgwire.sql.SqlText;
import dev.havuz.server.auth.AuthType;
import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Settings;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A user as whom the pools of a database can log in.
 *
 * @param role whose rights its sessions have, which ALTER ROLE or a {@code connect_query} may have
 *     changed
 * @param servesApplication whether the configuration names it for ordinary clients
 * @param shared whether all of those clients arrive as this one
 * @param switchesRole whether it is a member of a role that clients could SET
 */
record Login(
    String name, String role, boolean servesApplication, boolean shared, boolean switchesRole) {
  private static final String FIND =
      """
      WITH login AS (
        SELECT r.oid, rolname, rolsuper, coalesce(nullif(
          (SELECT substr(item, 6) FROM pg_db_role_setting s, unnest(s.setconfig) item
           WHERE item LIKE 'role=%' AND s.setrole IN (0, r.oid)
             AND s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
             AND (item = 'role=none' OR EXISTS (
               SELECT FROM pg_roles target
               WHERE target.rolname = substr(item, 6) AND pg_has_role(r.oid, target.oid, 'MEMBER')))
           ORDER BY s.setrole DESC, s.setdatabase DESC LIMIT 1), 'none'), rolname) AS starts_as
        FROM pg_roles r WHERE rolcanlogin)
      SELECT rolname,
        CASE WHEN current_user <> (SELECT starts_as FROM login WHERE rolname = session_user)
          THEN current_user ELSE starts_as END,
        rolsuper OR EXISTS (
          SELECT FROM pg_auth_members WHERE member = r.oid AND roleid::regrole::text !~ '^pg_')
      FROM login r
      WHERE has_database_privilege(r.oid, current_database(), 'CONNECT')
        AND (rolname = ANY ($1::name[]) OR $2::boolean)
      ORDER BY 1""";

  static List<Login> findAll(Config config, Site site) throws Visit.Failure {
    Database database = site.database();
    String forced = database.target().forcedUser();
    Set<String> named = forced == null ? config.userNames() : Set.of(forced);
    AuthType type = config.get(Settings.AUTH_TYPE);
    boolean anyRole =
        forced == null
            && (config.get(Settings.AUTH_USER, database, null).isPresent()
                || type == AuthType.LDAP
                || type == AuthType.PAM);
    List<Site.Row> rows = site.ask(FIND, SqlText.array(named), String.valueOf(anyRole));
    Set<String> listed =
        rows.stream().map(row -> row.text(0)).filter(named::contains).collect(Collectors.toSet());
    // Where one user does everything, being an admin too does not make it staff.
    boolean alone = !anyRole && listed.size() == 1;
    Set<String> application =
        listed.stream()
            .filter(name -> alone || !isStaff(config, database, name))
            .collect(Collectors.toSet());
    return rows.stream()
        .map(
            row -> {
              boolean serves = application.contains(row.text(0));
              return new Login(
                  row.text(0),
                  row.text(1),
                  serves,
                  serves && !anyRole && application.size() == 1,
                  row.is(2));
            })
        .toList();
  }

  /** Whether the user is there for the console or for {@code auth_query}. */
  static boolean isStaff(Config config, Database database, String user) {
    return config.get(Settings.ADMIN_USERS).contains(user)
        || config.get(Settings.STATS_USERS).contains(user)
        || config.get(Settings.AUTH_USER, database, null).equals(Optional.of(user));
  }

  /** As a value of type {@code name[]}. */
  static String roles(List<Login> logins) {
    return SqlText.array(logins.stream().map(Login::role).distinct().toList());
  }
}
