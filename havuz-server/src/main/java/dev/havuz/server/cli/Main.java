package dev.havuz.server.cli;

import dev.havuz.server.Havuz;
import dev.havuz.server.admin.Version;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Settings;
import dev.havuz.server.observe.Logs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a pooler until it is told to stop. */
@Command(
    name = "havuz",
    customSynopsis = {
      "havuz [OPTION]... CONFIG_FILE",
      "       havuz [OPTION]... postgres://USER:PASSWORD@HOST/DATABASE",
      "       havuz demo"
    },
    description = {
      "",
      "Pools connections to PostgreSQL, as a pgbouncer.ini says. Given a URL instead, pools that "
          + "database in transaction mode on 127.0.0.1, for clients that know the same password.",
      ""
    },
    mixinStandardHelpOptions = true)
public final class Main implements Callable<Integer> {
  private static final Logger LOG = LoggerFactory.getLogger(Main.class);
  private static final Pattern URL = Pattern.compile("(?i)[a-z][a-z0-9+.-]*://");

  @Parameters(paramLabel = "CONFIG_FILE", hidden = true)
  private String source = "";

  @Option(
      names = {"-q", "--quiet"},
      description = "Log to the logfile only.")
  private boolean quiet;

  @Option(
      names = {"-v", "--verbose"},
      description = "Log more.")
  private boolean verbose;

  @Option(
      names = {"-p", "--port"},
      paramLabel = "PORT",
      description = "With a URL, the port to listen on (6432).")
  private @Nullable Integer port;

  public static void main(String[] arguments) {
    CommandLine commandLine = new CommandLine(new Main()).setExpandAtFiles(false);
    commandLine.getCommandSpec().version(Version.FULL);
    System.exit(commandLine.execute(arguments));
  }

  @Override
  public Integer call() {
    boolean isUrl = URL.matcher(source).lookingAt();
    if (port != null && (!isUrl || port < 0 || port > 65_535)) {
      return fail("--port takes 0 to 65535, and only with a URL; a file sets listen_port");
    }
    try (Logs logs = new Logs(quiet)) {
      run(
          logs,
          new Signals(),
          !isUrl
              ? Config.load(Path.of(source))
              : port == null ? Config.fromUrl(source) : Config.fromUrl(source, port));
      return 0;
    } catch (ConfigException e) {
      return fail(String.valueOf(e.getMessage()));
    }
  }

  private void run(Logs logs, Signals signals, Config config) throws ConfigException {
    configure(logs, config);
    // First, since whoever sees the pid file may send a signal.
    signals.awaitHandlers();
    PidFile pidFile = PidFile.claim(config);
    try (pidFile) {
      Havuz havuz = Havuz.start(config, reloaded -> reconfigure(logs, reloaded));
      signals.deliverTo(havuz);
      havuz.awaitStop();
    }
  }

  private void configure(Logs logs, Config config) throws ConfigException {
    try {
      logs.configure(config.get(Settings.LOGFILE), verbose || config.get(Settings.VERBOSE) > 0);
    } catch (IOException e) {
      throw config.error(Settings.LOGFILE, "cannot write the file: " + e);
    }
  }

  private void reconfigure(Logs logs, Config config) {
    try {
      configure(logs, config);
    } catch (ConfigException e) {
      LOG.warn("the log stays as it was: {}", e.getMessage());
    }
  }

  private static int fail(String message) {
    System.err.println("havuz: " + message);
    return 1;
  }
}
