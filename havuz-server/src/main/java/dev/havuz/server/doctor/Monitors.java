package dev.havuz.server.doctor;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.backend.Visit;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Host;
import dev.havuz.server.config.Routing;
import dev.havuz.server.config.Settings;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Tries the login without which an entry with routing, or of a fleet, serves no client. */
final class Monitors {
  private enum Role {
    PRIMARY,
    REPLICA,
    UNKNOWN
  }

  private record Link(Host host, String user) {}

  private final Config config;
  private final Visitor visitor;
  private final Report report;
  private final Map<Link, Role> roles = new HashMap<>();

  Monitors(Config config, Visitor visitor, Report report) {
    this.config = config;
    this.visitor = visitor;
    this.report = report;
  }

  void check(Database database) throws ConfigException {
    Routing routing = database.target().routing();
    if (routing == null && config.get(Settings.FLEET).isEmpty()) {
      return;
    }
    List<String> primaries = new ArrayList<>();
    boolean allAnswered = true;
    for (Host host : database.target().hosts()) {
      Link link = new Link(host, config.monitorUser(database));
      if (!roles.containsKey(link)) {
        roles.put(link, ask(database, link));
      }
      Role role = requireNonNull(roles.get(link));
      allAnswered &= role != Role.UNKNOWN;
      if (role == Role.PRIMARY) {
        primaries.add(host.toString());
      }
    }
    if (primaries.size() > 1) {
      report.add(
          Kind.NO_SINGLE_PRIMARY,
          Severity.SERIOUS,
          "database " + database,
          "These all take writes: " + String.join(", ", primaries) + ".",
          "List one cluster only. After a failover, stop the old primary, and make it a replica.");
    } else if (primaries.isEmpty() && allAnswered && routing != null) {
      report.add(
          Kind.NO_SINGLE_PRIMARY,
          Severity.seriousIf(routing != Routing.REPLICA),
          "database " + database,
          "Each of its hosts is a replica.",
          "Add the primary to its hosts, or promote one of them.");
    }
  }

  private Role ask(Database database, Link link) throws ConfigException {
    try (Site site = visitor.visitAsMonitor(database, link.host())) {
      if (site == null) {
        return Role.UNKNOWN;
      }
      return site.ask("SELECT pg_is_in_recovery()").get(0).is(0) ? Role.REPLICA : Role.PRIMARY;
    } catch (Visit.Failure e) {
      report.add(
          Kind.CANNOT_INSPECT,
          Severity.SERIOUS,
          "server " + link.host(),
          "Asking for its role as " + link.user() + " failed: " + e.getMessage(),
          "Remove the cause, or try another --timeout.");
      return Role.UNKNOWN;
    }
  }
}
