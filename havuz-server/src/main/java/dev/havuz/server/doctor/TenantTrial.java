package dev.havuz.server.doctor;

import dev.havuz.server.backend.Visit;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs a query as two tenants in turn. Both use one prepared statement on one backend, so that a
 * tenant which is folded into a plan shows too.
 */
public record TenantTrial(String query, String setting, String first, String second) {
  private static final int ROWS_SHOWN = 3;
  private static final int CHARACTERS_SHOWN = 200;

  void check(Site site, Report report) throws Visit.Failure {
    Set<List<@Nullable String>> ofFirst = rowsOf(site, first);
    Set<List<@Nullable String>> ofSecond = rowsOf(site, second);
    List<List<@Nullable String>> both = ofFirst.stream().filter(ofSecond::contains).toList();
    String subject = "tenants " + first + " and " + second + " in " + site;
    String counts =
        "Distinct rows as " + site.user() + ": " + ofFirst.size() + " and " + ofSecond.size() + ".";
    if (!both.isEmpty()) {
      report.add(
          Kind.TENANTS_SHARE_ROWS,
          Severity.SERIOUS,
          subject,
          counts
              + " Both see "
              + both.size()
              + ": "
              + both.stream()
                  .limit(ROWS_SHOWN)
                  .map(TenantTrial::show)
                  .collect(Collectors.joining(", ")),
          "See the other findings, and the policies of the tables that the query reads. Rows are compared by value, so select a key.");
    } else if (ofFirst.isEmpty() || ofSecond.isEmpty()) {
      report.add(
          Kind.TENANT_QUERY_INCONCLUSIVE,
          Severity.WARNING,
          subject,
          counts + " A tenant without rows proves little.",
          "Check the name " + setting + ", and choose two tenants that have rows.");
    }
  }

  private Set<List<@Nullable String>> rowsOf(Site site, String tenant) throws Visit.Failure {
    return new LinkedHashSet<>(site.visit().read(Map.of(setting, tenant), query, List.of()));
  }

  private static String show(List<@Nullable String> row) {
    String text =
        row.stream()
            .map(value -> Objects.toString(value, "NULL"))
            .collect(Collectors.joining(", "));
    return "("
        + (text.length() > CHARACTERS_SHOWN ? text.substring(0, CHARACTERS_SHOWN) + "..." : text)
        + ")";
  }
}
