package dev.havuz.server.doctor;

import dev.havuz.pgwire.SqlState;
import dev.havuz.server.auth.Secret;
import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Settings;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import dev.havuz.server.net.Transport;
import dev.havuz.server.net.Workers;
import dev.havuz.server.tls.ServerTls;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Chooses whom to log in as, and reports the logins that fail. */
final class Visitor implements AutoCloseable {
  /** Where each tenant has a login, trying them all would look like an attack. */
  private static final int MAX_USERS_TRIED = 3;

  private static final String READ_ONLY_TRANSACTION = "25006";

  private final Config config;
  private final Doctor.Options options;
  private final Report report;
  private final ServerTls tls;
  private final Transport transport;
  private final Workers hashers;
  private final Set<Host> unreachable = new HashSet<>();

  Visitor(Config config, Doctor.Options options, Report report) throws ConfigException {
    this.config = config;
    this.options = options;
    this.report = report;
    tls = ServerTls.from(config);
    transport = new Transport(1);
    hashers = new Workers("havuz-hash", 1);
  }

  /** Returns null once it has reported why it cannot. */
  @Nullable Site visit(Database database, Host host) throws ConfigException {
    if (unreachable.contains(host)) {
      return null;
    }
    List<String> refusals = new ArrayList<>();
    String fix = "Add a user to auth_file, or give --login and set PGPASSWORD.";
    for (String user : users(database)) {
      Secret secret =
          options.password() != null ? options.password() : config.serverSecret(database, user);
      try {
        return prepare(
            open(new Config.Destination(database, host, database.target().dbname(), user, secret)));
      } catch (Visit.Failure e) {
        if (reportsUnreachable(host, e)) {
          return null;
        }
        fix = refusals.isEmpty() ? fixFor(e, secret) : fix;
        refusals.add("As " + user + ": " + e.getMessage() + ".");
      }
    }
    report.add(
        Kind.CANNOT_CONNECT,
        Severity.SERIOUS,
        Site.describe(database, host),
        refusals.isEmpty() ? "The configuration names no user." : String.join(" ", refusals),
        fix);
    return null;
  }

  /** Logs in as Havuz does for its own work, whatever the command line says. Likewise null. */
  @Nullable Site visitAsMonitor(Database database, Host host) throws ConfigException {
    if (unreachable.contains(host)) {
      return null;
    }
    String user = config.monitorUser(database);
    String dbname = config.get(Settings.MONITOR_DBNAME);
    try {
      return open(
          new Config.Destination(
              database, host, dbname, user, config.serverSecret(database, user)));
    } catch (Visit.Failure e) {
      if (!reportsUnreachable(host, e)) {
        report.add(
            Kind.CANNOT_CONNECT,
            Severity.SERIOUS,
            "monitor_user " + user + " in database " + dbname + " on " + host,
            e.getMessage() + ". Havuz uses no host that it cannot check.",
            "Give it its plain password in auth_file, and let it connect to monitor_dbname.");
      }
      return null;
    }
  }

  @Override
  public void close() {
    hashers.close();
    transport.close();
  }

  private Site open(Config.Destination to) throws ConfigException, Visit.Failure {
    Visit visit = Visit.open(transport, hashers, config.narrowedTo(to, options.timeout()), tls);
    return new Site(visit, to.database(), to.host(), to.user());
  }

  private boolean reportsUnreachable(Host host, Visit.Failure failure) {
    if (!failure.sqlState().equals(SqlState.CONNECTION_FAILURE)) {
      return false;
    }
    unreachable.add(host);
    report.add(
        Kind.CANNOT_CONNECT,
        Severity.SERIOUS,
        "server " + host,
        String.valueOf(failure.getMessage()),
        "Check host and port, and that the server runs.");
    return true;
  }

  private static String fixFor(Visit.Failure failure, @Nullable Secret secret) {
    if (failure.sqlState().equals(SqlState.INVALID_CATALOG_NAME)) {
      return "Correct the database's name, or create it.";
    }
    if (!(secret instanceof Secret.Plain)) {
      return "Correct the entry or the server's pg_hba.conf. If only clients know the passwords, as"
          + " with SCRAM secrets, give --login and set PGPASSWORD.";
    }
    return failure.sqlState().equals(SqlState.INVALID_PASSWORD)
        ? "Correct the user's name or its password."
        : "Correct the entry, the TLS settings or the server's pg_hba.conf.";
  }

  private List<String> users(Database database) {
    String only = options.login() != null ? options.login() : database.target().forcedUser();
    if (only != null) {
      return List.of(only);
    }
    // A SCRAM secret cannot log in by itself, and a console's user may be no role at all.
    return config.userNames().stream()
        .sorted(
            Comparator.comparing((String user) -> config.secret(user) instanceof Secret.Scram)
                .thenComparing(user -> !user.equals(database.target().dbname()))
                .thenComparing(user -> Login.isStaff(config, database, user))
                .thenComparing(Comparator.naturalOrder()))
        .limit(MAX_USERS_TRIED)
        .toList();
  }

  /** The {@code connect_query} may set a role or a time-out, so it runs, but read-only. */
  private Site prepare(Site site) throws Visit.Failure {
    String sql = site.database().target().connectQuery();
    try {
      if (sql != null) {
        site.visit().run(sql);
      }
    } catch (Visit.Failure e) {
      if (!e.sqlState().equals(READ_ONLY_TRANSACTION)) {
        site.close();
        throw e;
      }
      report.skip("what the connect_query of " + site.database() + " sets, since it also writes");
    }
    return site;
  }
}
