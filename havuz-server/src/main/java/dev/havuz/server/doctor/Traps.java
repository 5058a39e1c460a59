package dev.havuz.server.doctor;

import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.Folders;
import dev.havuz.server.config.Setting;
import dev.havuz.server.config.Settings;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Settings that are valid, and hurt under load. These need no server. */
final class Traps {
  private Traps() {}

  static void check(Config config, Report report) {
    List<String> warnings = new ArrayList<>(config.warnings());
    warnings.addAll(Folders.missing(config));
    for (String warning : warnings) {
      report.add(
          Kind.CONFIGURATION,
          Severity.WARNING,
          "the configuration",
          warning,
          "Change it as the message says.");
    }
    waits(config, report);
    Database fallback = config.fallback();
    int minimum = fallback == null ? 0 : config.get(Settings.MIN_POOL_SIZE, fallback, null);
    if (minimum > 0) {
      report.add(
          Kind.MIN_POOL_SIZE_UNDER_WILDCARD,
          Severity.WARNING,
          "database *",
          "min_pool_size is "
              + minimum
              + ", which every database and user with a client keeps open. 100 of them would hold "
              + 100L * minimum
              + " connections.",
          "Put min_pool_size=0 in the entry *, and give busy databases entries of their own.");
    }
  }

  private static void waits(Config config, Report report) {
    Setting<Duration> timeout = Settings.QUERY_WAIT_TIMEOUT;
    waitIn("[pgbouncer]", config.get(timeout), report);
    Stream.concat(config.databases().stream(), Stream.ofNullable(config.fallback()))
        .forEach(database -> waitIn("database " + database, database.override(timeout), report));
    for (String user : new TreeSet<>(config.userNames())) {
      waitIn("user " + user, config.userOverride(timeout, user), report);
    }
  }

  private static void waitIn(String place, @Nullable Duration timeout, Report report) {
    if (timeout != null && timeout.isZero()) {
      report.add(
          Kind.ENDLESS_WAIT,
          Severity.WARNING,
          place,
          "query_wait_timeout is 0, so when the pool is stuck, clients pile up and get no error.",
          "Set query_wait_timeout a little below the application's own time-out, such as 30.");
    }
  }
}
