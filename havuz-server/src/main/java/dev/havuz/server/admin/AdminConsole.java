package dev.havuz.server.admin;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.auth.AuthType;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Client;
import dev.havuz.server.client.Clients;
import dev.havuz.server.client.Console;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import dev.havuz.server.monitor.PoolWatch;
import dev.havuz.server.observe.Counter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The console's commands, and who may give them. */
public final class AdminConsole implements Console {
  private static final Logger LOG = LoggerFactory.getLogger(AdminConsole.class);

  /** Drivers set these as they connect, and the console has nothing that they would affect. */
  private static final Set<String> DRIVERS_OWN =
      Set.of(
          "application_name",
          "client_encoding",
          "datestyle",
          "default_transaction_isolation",
          "extra_float_digits",
          "standard_conforming_strings",
          "timezone");

  private static final String CONTROL_HELP =
      """
      SET key = value
      RELOAD
      PAUSE|RESUME|RECONNECT|WAIT_CLOSE|KILL [<db>]
      DISABLE|ENABLE <db>
      KILL_CLIENT <id>
      SHUTDOWN [WAIT_FOR_SERVERS|WAIT_FOR_CLIENTS]""";

  private enum Access {
    NONE,
    STATS,
    ADMIN
  }

  private final Control control;
  private final Maintenance maintenance;
  private final Statistics statistics;
  private final Views views;

  public AdminConsole(
      Control control, Statistics statistics, PoolWatch monitor, Pools pools, Clients clients) {
    this.control = control;
    this.maintenance = control.maintenance();
    this.statistics = statistics;
    this.views = new Views(control, statistics, monitor, pools, clients);
  }

  /** The rows of a SHOW, such as {@code pools}, by column name. May block. */
  public List<Map<String, @Nullable Object>> records(String view) {
    return views.table(view).records();
  }

  @Override
  public boolean admits(Client client) {
    return access(client) != Access.NONE;
  }

  @Override
  public boolean isAdmin(Client client) {
    return access(client) == Access.ADMIN;
  }

  @Override
  public String version() {
    return Version.PGBOUNCER;
  }

  @Override
  public void serve(Client client) {
    statistics.console().add(Counter.CLIENT_LOGINS, 1);
    new ConsoleSession(this, client).start();
  }

  /** Starts one command. Throws {@link CommandError} for one that is refused at once. */
  Outcome run(Client client, Command command) {
    statistics.console().add(Counter.QUERIES, 1);
    statistics.console().add(Counter.TRANSACTIONS, 1);
    boolean driversOwn = command.verb().equals("set") && DRIVERS_OWN.contains(settingName(command));
    // The one check. It is made for each command, so that a reload which takes a right away counts.
    Access needed = command.isShow() || driversOwn ? Access.STATS : Access.ADMIN;
    if (access(client).compareTo(needed) < 0) {
      throw new CommandError("admin access needed");
    }
    if (driversOwn) {
      return Outcome.now("SET", null, ErrorResponse.notice("SET ignored"));
    }
    return command.isShow() ? show(command) : change(command);
  }

  private Access access(Client client) {
    Config config = control.config();
    if (client.isOperator() || config.get(Settings.ADMIN_USERS).contains(client.user())) {
      return Access.ADMIN;
    }
    boolean anybody = config.get(Settings.AUTH_TYPE) == AuthType.ANY;
    return anybody || config.get(Settings.STATS_USERS).contains(client.user())
        ? Access.STATS
        : Access.NONE;
  }

  private Outcome show(Command command) {
    if (command.keyword().equals("help")) {
      String usage = "\n" + views.help() + CONTROL_HELP;
      return Outcome.now(
          "SHOW",
          null,
          ErrorResponse.notice("Console usage").withDetail(usage.replace("\n", "\n\t")));
    }
    return Outcome.showing(views.table(command));
  }

  private Outcome change(Command command) {
    String tag = command.verb().toUpperCase(Locale.ROOT);
    return switch (command.verb()) {
      case "set" -> set(command);
      case "reload" -> reload(command);
      case "shutdown" -> shutdown(command);
      case "pause" ->
          Outcome.after(tag, maintenance.pause(issued(command)))
              .canceledBy(() -> maintenance.resume(command.argument()));
      case "resume" -> Outcome.after(tag, resume(issued(command)));
      case "reconnect" -> Outcome.after(tag, maintenance.reconnect(issued(command)));
      case "wait_close" -> {
        CompletableFuture<?> closed = maintenance.awaitClose(issued(command));
        yield Outcome.after(tag, closed).canceledBy(() -> closed.cancel(false));
      }
      case "kill" -> Outcome.after(tag, maintenance.kill(issued(command)));
      case "kill_client" -> Outcome.after(tag, maintenance.killClient(clientId(issued(command))));
      case "disable" -> Outcome.after(tag, maintenance.disable(required(issued(command)), true));
      case "enable" -> Outcome.after(tag, maintenance.disable(required(issued(command)), false));
      case "suspend" ->
          throw new CommandError("SUSPEND is gone, as it is in PgBouncer 1.26; use PAUSE");
      default -> throw command.invalid();
    };
  }

  /** Logs a command, and returns its argument. */
  private static @Nullable String issued(Command command) {
    String argument = command.argument();
    LOG.info(
        "{}{} command issued",
        command.verb().toUpperCase(Locale.ROOT),
        argument == null ? "" : " '" + argument + "'");
    return argument;
  }

  private CompletableFuture<?> resume(@Nullable String database) {
    if (database == null && control.isShuttingDown()) {
      throw new CommandError("pooler is shutting down");
    }
    return maintenance.resume(database);
  }

  private Outcome reload(Command command) {
    if (command.argument() != null) {
      throw command.invalid();
    }
    issued(command);
    return Outcome.after("RELOAD", control.reload());
  }

  private Outcome set(Command command) {
    List<String> words = command.arguments();
    if (words.size() != 3 || !Set.of("=", "to").contains(Wire.lowerAscii(words.get(1)))) {
      throw command.invalid();
    }
    String name = settingName(command);
    // Without the value, which may be a password.
    LOG.info("SET '{}' command issued", name);
    return Outcome.withNotice(
        "SET " + name + "=" + words.get(2),
        control.set(name, words.get(2)).thenApply(caveat -> caveat.map(ErrorResponse::notice)));
  }

  private static String settingName(Command command) {
    return command.arguments().isEmpty() ? "" : Wire.lowerAscii(command.arguments().get(0));
  }

  private Outcome shutdown(Command command) {
    Control.Shutdown how =
        switch (command.keyword()) {
          case "" -> Control.Shutdown.IMMEDIATE;
          case "wait_for_servers" -> Control.Shutdown.WAIT_FOR_SERVERS;
          case "wait_for_clients" -> Control.Shutdown.WAIT_FOR_CLIENTS;
          default -> throw command.invalid();
        };
    LOG.info("SHUTDOWN{} command issued", how == Control.Shutdown.IMMEDIATE ? "" : " " + how);
    boolean ends = how == Control.Shutdown.IMMEDIATE || control.isShuttingDown();
    CompletableFuture<?> begun = control.shutdown(how);
    // The end closes this connection too, so the answer cannot wait for it.
    return ends ? Outcome.now("SHUTDOWN", null, null) : Outcome.after("SHUTDOWN", begun);
  }

  private static String required(@Nullable String database) {
    if (database == null) {
      throw new CommandError("a database is required");
    }
    return database;
  }

  private static long clientId(@Nullable String argument) {
    if (argument == null || !argument.matches("[0-9]{1,18}")) {
      throw new CommandError("invalid client pointer supplied");
    }
    return Long.parseLong(argument);
  }
}
