package dev.havuz.server.cli;

import dev.havuz.server.Havuz;
import dev.havuz.server.admin.Version;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.ConfigException;
import dev.havuz.server.config.Settings;
import dev.havuz.server.observe.Logs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs a pooler until it is told to stop. */
@Command(
    name = "havuz",
    customSynopsis = {
      "havuz [OPTION]... CONFIG_FILE",
      "       havuz [OPTION]... postgres://USER:PASSWORD@HOST/DATABASE",
      "       havuz [OPTION]... --env",
      "       havuz check|doctor|size --help",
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

  /** The path by which the launcher was started, which may be a link named {@code pgbouncer}. */
  private static final String LAUNCHER = "havuz.launcher";

  @Mixin private ConfigSource source = new ConfigSource();

  @Option(
      names = {"-q", "--quiet"},
      description = "Log to the logfile only.")
  private boolean quiet;

  @Option(
      names = {"-v", "--verbose"},
      description = "Log more.")
  private boolean[] verbose = {};

  @Option(
      names = {"-d", "--daemon"},
      description = "Go into the background once listening. Needs a pidfile.")
  private boolean daemon;

  @Option(
      names = {"-u", "--user"},
      paramLabel = "USER",
      description = "Run as this system user.")
  private @Nullable String user;

  @Option(
      names = {"-R", "--reboot"},
      hidden = true)
  private boolean reboot;

  private final List<String> arguments;

  @Option(
      names = {"-p", "--port"},
      paramLabel = "PORT",
      description = "With a URL, the port to listen on (6432).")
  private @Nullable Integer port;

  private Main(String[] arguments) {
    this.arguments = List.of(arguments);
  }

  public static void main(String[] arguments) {
    Object command = command(arguments);
    // The usual start needs no parser, whose classes would stay in memory for good.
    if (command instanceof Main main && arguments.length == 1 && main.source.take(arguments[0])) {
      System.exit(main.call());
    }
    CommandLine commandLine = new CommandLine(command).setExpandAtFiles(false);
    commandLine.getCommandSpec().version(Version.FULL);
    int first = command instanceof Main ? 0 : 1;
    System.exit(commandLine.execute(Arrays.copyOfRange(arguments, first, arguments.length)));
  }

  /** Not picocli's subcommands, all of which it would load at every start. */
  private static Object command(String[] arguments) {
    return switch (arguments.length == 0 ? "" : arguments[0]) {
      case "check" -> new CheckCommand();
      case "doctor" -> new DoctorCommand();
      case "size" -> new SizeCommand();
      default -> new Main(arguments);
    };
  }

  @Override
  public Integer call() {
    if (port != null && (!source.isUrl() || port < 0 || port > 65_535)) {
      return fail("--port takes 0 to 65535, and only with a URL; a file sets listen_port");
    }
    if (reboot) {
      return fail(
          "-R is gone, as it is in PgBouncer 1.26; for a restart without a gap, use so_reuseport");
    }
    try (Logs logs = new Logs(quiet || daemon)) {
      try {
        return daemon && !Daemon.isSpawned() ? spawn() : run(logs);
      } catch (ConfigException | IOException | LinkageError e) {
        logs.fatal(String.valueOf(e.getMessage()));
        return fail(String.valueOf(e.getMessage()));
      }
    }
  }

  private int spawn() throws IOException {
    String launcher = System.getProperty(LAUNCHER);
    return launcher == null
        ? fail("-d works only through bin/havuz")
        : Daemon.spawn(launcher, arguments);
  }

  private int run(Logs logs) throws ConfigException, IOException {
    Signals signals = new Signals();
    Config config = port == null ? source.load() : source.loadUrl(port);
    if (daemon && config.get(Settings.PIDFILE).isEmpty()) {
      throw config.error(Settings.PIDFILE, "daemon needs pidfile configured");
    }
    Identity.name(Path.of(System.getProperty(LAUNCHER, "havuz")).getFileName().toString());
    // Before the pid file, since whoever sees that may send a signal.
    signals.awaitHandlers();
    String systemUser = user != null ? user : config.get(Settings.USER).orElse(null);
    if (systemUser != null) {
      Identity.become(systemUser);
    }
    Service service = new Service(logs, verbose.length > 0);
    service.openLogs(config);
    PidFile pidFile = PidFile.claim(config);
    try (pidFile) {
      Havuz havuz = Havuz.start(config, service);
      if (daemon) {
        Daemon.detach();
      }
      service.ready();
      signals.deliverTo(havuz);
      havuz.awaitStop();
    }
    return 0;
  }

  private static int fail(String message) {
    System.err.println("havuz: " + message);
    return 1;
  }
}
