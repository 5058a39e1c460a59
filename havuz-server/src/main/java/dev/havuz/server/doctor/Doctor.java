package dev.havuz.server.doctor;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.auth.Secret;
import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import dev.havuz.server.tls.ClientTls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Takes a configuration through every check, one database of one host at a time. */
public final class Doctor {
  private static final String LIST_DATABASES =
      """
      SELECT datname FROM pg_database
      WHERE datallowconn AND NOT datistemplate AND has_database_privilege(oid, 'CONNECT')
      ORDER BY 1""";

  private static final String LIST_CLOSED_DATABASES =
      """
      SELECT datname FROM pg_database
      WHERE datallowconn AND NOT datistemplate AND NOT has_database_privilege(oid, 'CONNECT')
      ORDER BY 1""";

  /**
   * What the command line asks for.
   *
   * @param database the only one to look at, if any
   * @param login the user to log in as, in place of the configuration's
   * @param poolers how many processes run with the configuration
   */
  public record Options(
      @Nullable String database,
      @Nullable String login,
      @Nullable Secret password,
      int poolers,
      Duration idle,
      Duration timeout,
      @Nullable TenantTrial trial) {}

  private interface Check {
    void run() throws Visit.Failure;
  }

  private final Config config;
  private final Options options;
  private final Visitor visitor;
  private final Report report;
  private final Map<Host, Capacity> servers = new LinkedHashMap<>();

  private Doctor(Config config, Options options, Visitor visitor, Report report) {
    this.config = config;
    this.options = options;
    this.visitor = visitor;
    this.report = report;
  }

  public static Report examine(Config config, Options options) throws ConfigException {
    ClientTls.from(config);
    Report report = new Report();
    Traps.check(config, report);
    Exposure.check(config, report);
    try (Visitor visitor = new Visitor(config, options, report)) {
      new Doctor(config, options, visitor, report).examineServers();
    }
    return report;
  }

  private void examineServers() throws ConfigException {
    Monitors monitors = new Monitors(config, visitor, report);
    for (Database database : databases()) {
      monitors.check(database);
      for (Host host : database.target().hosts()) {
        if (database.fromFallback() && database.target().dbname().equals("*")) {
          examineWildcard(host);
        } else {
          examineDatabase(database, host);
        }
      }
    }
    servers.values().forEach(capacity -> capacity.check(options.poolers(), report));
  }

  private List<Database> databases() {
    String only = options.database();
    if (only != null) {
      Database database = config.database(only);
      if (database == null) {
        report.add(
            Kind.CANNOT_CONNECT,
            Severity.SERIOUS,
            "database " + only,
            "It has no entry under [databases].",
            "Give --database the name that clients ask for.");
        return List.of();
      }
      report.skip("the other databases, and the connections that their pools add");
      return List.of(database);
    }
    List<Database> databases = new ArrayList<>(config.databases());
    Optional.ofNullable(config.fallback()).ifPresent(databases::add);
    return databases;
  }

  /** Asks the server which databases {@code *} stands for. */
  private void examineWildcard(Host host) throws ConfigException {
    List<String> names = new ArrayList<>();
    Database first = requireNonNull(config.database(lobby()));
    try (Site site = visitor.visit(first, host)) {
      if (site == null) {
        return;
      }
      attempt(
          site,
          "the list of databases",
          () -> {
            site.ask(LIST_DATABASES).forEach(row -> names.add(row.text(0)));
            for (Site.Row row : site.ask(LIST_CLOSED_DATABASES)) {
              report.skip(
                  row.text(0) + " on " + host + ", to which " + site.user() + " may not connect");
            }
          });
    }
    for (String name : names) {
      Database database = config.database(name);
      if (database != null && database.fromFallback()) {
        examineDatabase(database, host);
      }
    }
  }

  /** A database that every server has, and that has no entry of its own. */
  private String lobby() {
    return requireNonNull(config.database("postgres")).fromFallback() ? "postgres" : "template1";
  }

  private void examineDatabase(Database database, Host host) throws ConfigException {
    try (Site site = visitor.visit(database, host)) {
      if (site != null) {
        attempt(site, "the logins", () -> examine(site, Login.findAll(config, site)));
      }
    }
  }

  private void examine(Site site, List<Login> logins) throws Visit.Failure {
    Capacity capacity = servers.get(site.host());
    if (capacity == null) {
      capacity = new Capacity(config, site);
      servers.put(site.host(), capacity);
      attempt(site, "transactions", () -> IdleTransactions.check(site, options.idle(), report));
    }
    capacity.add(site.database(), logins);
    attempt(site, "time-outs", () -> Lifetimes.check(config, site, logins, report));
    attempt(site, "row-level security", () -> RowSecurity.check(site, logins, report));
    attempt(site, "policies and functions", () -> PolicyCode.check(site, logins, report));
    TenantTrial trial = options.trial();
    if (trial != null) {
      attempt(site, "the tenants' rows", () -> trial.check(site, report));
    }
  }

  /** A check that could not run is serious, or a script would take it for passed. */
  private void attempt(Site site, String what, Check check) {
    try {
      check.run();
    } catch (Visit.Failure e) {
      report.add(
          Kind.CANNOT_INSPECT,
          Severity.SERIOUS,
          site.toString(),
          "Reading " + what + " as " + site.user() + " failed: " + e.getMessage(),
          "Remove the cause, or try another --login, --database or --timeout.");
    }
  }
}
