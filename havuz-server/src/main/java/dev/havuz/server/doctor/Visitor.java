package dev.havuz.server.doctor;

import dev.havuz.pgwire.SqlState;
import dev.havuz.server.auth.Secret;
import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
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
    for (String user : users(database)) {
      Secret secret =
          options.password() != null ? options.password() : config.serverSecret(database, user);
      Config narrowed =
          config.narrowedTo(
              new Config.Destination(database, host, user, secret), options.timeout());
      try {
        return prepare(
            new Site(Visit.open(transport, hashers, narrowed, tls), database, host, user));
      } catch (Visit.Failure e) {
        if (e.sqlState().equals(SqlState.CONNECTION_FAILURE)) {
          unreachable.add(host);
          report.add(
              Kind.CANNOT_CONNECT,
              Severity.SERIOUS,
              "server " + host,
              String.valueOf(e.getMessage()),
              "Check host and port, and that the server runs.");
          return null;
        }
        refusals.add("As " + user + ": " + e.getMessage() + ".");
      }
    }
    report.add(
        Kind.CANNOT_CONNECT,
        Severity.SERIOUS,
        Site.describe(database, host),
        refusals.isEmpty() ? "The configuration names no user." : String.join(" ", refusals),
        "Correct the entry or the server's pg_hba.conf. If only clients know the passwords, as"
            + " with SCRAM secrets, give --login and set PGPASSWORD.");
    return null;
  }

  @Override
  public void close() {
    hashers.close();
    transport.close();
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
