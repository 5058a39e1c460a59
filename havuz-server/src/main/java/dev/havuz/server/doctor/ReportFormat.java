package dev.havuz.server.doctor;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Writes a report for a person or for a program. */
public final class ReportFormat {
  /** Names and rows come from the database, and must not steer a terminal or fake a line. */
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private ReportFormat() {}

  public static String text(Report report) {
    StringBuilder out = new StringBuilder();
    List<Finding> findings = report.findings();
    for (Finding finding : findings) {
      out.append(line(finding.severity() + " " + lower(finding.kind()) + ": " + finding.subject()))
          .append(line("  Evidence: " + finding.evidence()))
          .append(line("  Fix:      " + finding.fix()))
          .append('\n');
    }
    report.notChecked().forEach(gap -> out.append(line("Not checked: " + gap)));
    long serious = findings.stream().filter(f -> f.severity() == Finding.Severity.SERIOUS).count();
    return out.append(
            line(
                findings.isEmpty()
                    ? "No findings."
                    : "Findings: " + findings.size() + ", serious: " + serious + "."))
        .toString();
  }

  public static String json(Report report) throws IOException {
    StringWriter out = new StringWriter();
    try (JsonGenerator json = new JsonFactory().createGenerator(out).useDefaultPrettyPrinter()) {
      json.writeStartObject();
      json.writeBooleanField("serious", report.isSerious());
      json.writeArrayFieldStart("findings");
      for (Finding finding : report.findings()) {
        json.writeStartObject();
        json.writeStringField("kind", lower(finding.kind()));
        json.writeStringField("severity", lower(finding.severity()));
        json.writeStringField("subject", finding.subject());
        json.writeStringField("evidence", finding.evidence());
        json.writeStringField("fix", finding.fix());
        json.writeEndObject();
      }
      json.writeEndArray();
      json.writeArrayFieldStart("not_checked");
      for (String gap : report.notChecked()) {
        json.writeString(gap);
      }
      json.writeEndArray();
      json.writeEndObject();
    }
    return out + "\n";
  }

  private static String lower(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private static String line(String text) {
    return CONTROL
            .matcher(text)
            .replaceAll(match -> "<U+%04X>".formatted(match.group().codePointAt(0)))
        + "\n";
  }
}
