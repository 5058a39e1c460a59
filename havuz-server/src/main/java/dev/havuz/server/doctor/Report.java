package dev.havuz.server.doctor;

import dev.havuz.server.config.ConfigException;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What an examination found, and what it could not look at. */
public final class Report {
  private final Set<Finding> findings = new LinkedHashSet<>();
  private final Set<String> notChecked = new LinkedHashSet<>();

  Report() {}

  /** For a configuration that does not load. */
  public static Report of(ConfigException fault) {
    Report report = new Report();
    report.add(
        Finding.Kind.CONFIGURATION,
        Finding.Severity.SERIOUS,
        "the configuration",
        String.valueOf(fault.getMessage()),
        "Correct it; Havuz would not start.");
    return report;
  }

  /** The serious ones come first. */
  public List<Finding> findings() {
    return findings.stream().sorted(Comparator.comparing(Finding::severity)).toList();
  }

  public List<String> notChecked() {
    return List.copyOf(notChecked);
  }

  public boolean isSerious() {
    return findings.stream().anyMatch(finding -> finding.severity() == Finding.Severity.SERIOUS);
  }

  void add(
      Finding.Kind kind, Finding.Severity severity, String subject, String evidence, String fix) {
    findings.add(new Finding(kind, severity, subject, evidence, fix));
  }

  void skip(String whatAndWhy) {
    notChecked.add(whatAndWhy);
  }
}
