package dev.havuz.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.havuz.server.auth.Secret;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.doctor.Doctor;
import dev.havuz.server.doctor.Report;
import dev.havuz.server.doctor.ReportFormat;
import dev.havuz.server.doctor.TenantTrial;
import dev.havuz.server.observe.Logs;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code havuz doctor}. */
@Command(
    name = "havuz doctor",
    customSynopsis = "havuz doctor [OPTION]... CONFIG_FILE|URL|--env",
    description = {
      "",
      "Logs in to each database, changes nothing, and prints what is wrong and how to fix it."
          + " Exits with 1 if a finding is serious.",
      ""
    },
    sortOptions = false,
    mixinStandardHelpOptions = true)
final class DoctorCommand implements Callable<Integer> {
  private static final int MAX_TIMEOUT_SECONDS = 3600;

  @Spec private @Nullable CommandSpec command;

  @Mixin private ConfigSource source = new ConfigSource();

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Option(names = "--database", paramLabel = "NAME", description = "Look at this database only.")
  private @Nullable String database;

  @Option(
      names = "--login",
      paramLabel = "USER",
      description = "Log in as this user, with PGPASSWORD if that is set.")
  private @Nullable String login;

  @Option(
      names = "--poolers",
      paramLabel = "N",
      description = "How many processes run with this configuration (1).")
  private int poolers = 1;

  @Option(
      names = "--idle",
      paramLabel = "SECONDS",
      description = "Report transactions that have been idle for this long (60).")
  private int idleSeconds = 60;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "The time for each login and each query (15).")
  private int timeoutSeconds = 15;

  @ArgGroup(exclusive = false, heading = "%nTo find rows that two tenants both see:%n")
  private @Nullable Tenants tenants;

  private static final class Tenants {
    @Option(
        names = "--query",
        paramLabel = "SQL",
        required = true,
        description = "One statement, whose rows should each belong to one tenant.")
    String query = "";

    @Option(
        names = "--tenant-setting",
        paramLabel = "NAME",
        required = true,
        description = "What selects a tenant, such as app.tenant_id, role or search_path.")
    String setting = "";

    @Option(
        names = "--tenant",
        paramLabel = "VALUE",
        required = true,
        description = "A value for it. Give two.")
    List<String> values = new ArrayList<>();
  }

  @Override
  public Integer call() throws IOException {
    require(poolers > 0, "--poolers must be 1 or more");
    require(idleSeconds >= 0, "--idle must be 0 or more");
    require(
        timeoutSeconds > 0 && timeoutSeconds <= MAX_TIMEOUT_SECONDS,
        "--timeout takes 1 to " + MAX_TIMEOUT_SECONDS);
    String password = login == null ? null : System.getenv("PGPASSWORD");
    Doctor.Options options =
        new Doctor.Options(
            database,
            login,
            password == null ? null : new Secret.Plain(password),
            poolers,
            Duration.ofSeconds(idleSeconds),
            Duration.ofSeconds(timeoutSeconds),
            tenants == null ? null : trial(tenants));
    Report report;
    Logs logs = new Logs(true);
    try (logs) {
      report = Doctor.examine(source.load(), options);
    } catch (ConfigException e) {
      report = Report.of(e);
    }
    System.out.write(
        (json ? ReportFormat.json(report) : ReportFormat.text(report)).getBytes(UTF_8));
    System.out.flush();
    return report.isSerious() ? 1 : 0;
  }

  private TenantTrial trial(Tenants given) {
    List<String> values = given.values;
    require(
        values.size() == 2 && !values.get(0).equals(values.get(1)),
        "Give --tenant twice, with different values");
    return new TenantTrial(given.query, given.setting, values.get(0), values.get(1));
  }

  private void require(boolean condition, String problem) {
    if (!condition) {
      throw new ParameterException(requireNonNull(command).commandLine(), problem);
    }
  }
}
