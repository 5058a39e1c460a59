package dev.havuz.server.routing;

import static java.util.Objects.requireNonNull;

import dev.havuz.server.config.Host;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides which host to write to. It keeps to one cluster and to that cluster's newest timeline,
 * and remembers both: an old primary that comes back gets no write, even while the new one is away.
 */
final class Election {
  private @Nullable String system;
  private long timeline;
  private @Nullable Host primary;

  /** Hosts that were primaries beside the chosen one, on the same timeline. */
  private final Set<Host> twins = new HashSet<>();

  private @Nullable String conflict;

  /** Starts from what another knows, for a list of hosts that has changed. */
  void learnFrom(Election other) {
    system = other.system;
    timeline = other.timeline;
    primary = other.primary;
    twins.addAll(other.twins);
  }

  /** Takes the reports of the hosts that answer. A primary that is only silent stays. */
  @Nullable Host decide(Map<Host, Report> reports) {
    List<Host> claimants =
        reports.keySet().stream().filter(host -> report(reports, host).primary()).toList();
    List<String> systems =
        claimants.stream().map(host -> report(reports, host).system()).distinct().toList();
    if (system == null && systems.size() == 1) {
      system = systems.get(0);
    }
    long newest =
        reports.values().stream()
            .filter(report -> report.system().equals(system))
            .mapToLong(Report::timeline)
            .max()
            .orElse(0);
    if (newest > timeline) {
      timeline = newest;
      primary = null;
      twins.clear();
    }
    twins.removeIf(host -> reports.containsKey(host) && !claimants.contains(host));
    List<Host> fit = claimants.stream().filter(host -> isCurrent(report(reports, host))).toList();
    if (primary != null && fit.contains(primary)) {
      fit.stream().filter(host -> !host.equals(primary)).forEach(twins::add);
    } else if (fit.size() == 1 && !twins.contains(fit.get(0))) {
      primary = fit.get(0);
    } else if (primary != null && reports.containsKey(primary)) {
      primary = null;
    }
    conflict =
        claimants.stream().allMatch(host -> host.equals(primary))
            ? null
            : describe(claimants, reports);
    return primary;
  }

  /** What is wrong, if a host claims to be the primary and is not taken for it. */
  @Nullable String conflict() {
    return conflict;
  }

  /** Whether the positions of this report can be compared with the primary's. */
  boolean isComparable(Report report) {
    return isCurrent(report) && twins.isEmpty();
  }

  /** Whether it has ever settled on one. */
  boolean hasCluster() {
    return system != null;
  }

  private boolean isOfCluster(Report report) {
    return system == null || system.equals(report.system());
  }

  private boolean isCurrent(Report report) {
    return report.system().equals(system) && report.timeline() == timeline;
  }

  private String describe(List<Host> claimants, Map<Host, Report> reports) {
    String claims =
        claimants.stream()
            .map(
                host ->
                    host
                        + " ("
                        + (isOfCluster(report(reports, host)) ? "" : "another cluster, ")
                        + "timeline "
                        + report(reports, host).timeline()
                        + ")")
            .collect(Collectors.joining(" and "));
    return claims
        + (claimants.size() > 1 ? " claim" : " claims")
        + " to be the primary"
        + (system == null ? ", of different clusters" : ", and the newest timeline is " + timeline)
        + (primary == null
            ? "; writes wait. RECONNECT forgets the past"
            : "; writes go only to " + primary);
  }

  private static Report report(Map<Host, Report> reports, Host host) {
    return requireNonNull(reports.get(host));
  }
}
