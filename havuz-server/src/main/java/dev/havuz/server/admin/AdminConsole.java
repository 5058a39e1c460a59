package dev.havuz.server.admin;

import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.backend.Pools;
import dev.havuz.server.client.Client;
import dev.havuz.server.client.Clients;
import dev.havuz.server.client.Console;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The console's commands, and who may give them. */
public final class AdminConsole implements Console {
  private static final Logger LOG = LoggerFactory.getLogger(AdminConsole.class);

  private enum Access {
    NONE,
    STATS,
    ADMIN
  }

  private final Control control;
  private final SortedMap<String, Supplier<Table<?>>> views = new TreeMap<>();

  public AdminConsole(Control control, Pools pools, Clients clients) {
    this.control = control;
    views.put("version", () -> new Table<>(List.of(Version.FULL)).text("version", v -> v));
    views.put("pools", () -> PoolViews.pools(pools, clients));
    views.put("databases", () -> PoolViews.databases(pools, clients, control));
    views.put("stats", () -> PoolViews.stats(pools));
    views.put("clients", () -> SocketViews.clients(clients));
    views.put("servers", () -> SocketViews.servers(pools, clients));
    views.put("config", this::config);
  }

  @Override
  public boolean admits(Client client) {
    return access(client) != Access.NONE;
  }

  @Override
  public void serve(Client client) {
    new ConsoleSession(this, client).start();
  }

  /**
   * Runs one command. A SHOW writes its rows at once.
   *
   * @param words the first in lower case
   * @return completes when the command is done, or fails with the {@link CommandError} to report
   */
  CompletableFuture<?> run(Client client, List<String> words, ByteBuf out) {
    String verb = words.get(0);
    List<String> arguments = words.subList(1, words.size());
    // The one check. It is made for each command, so that a reload which takes a right away counts.
    Access needed = verb.equals("show") || verb.equals("set") ? Access.STATS : Access.ADMIN;
    if (access(client).compareTo(needed) < 0) {
      throw new CommandError(SqlState.INSUFFICIENT_PRIVILEGE, "admin access needed");
    }
    if (needed == Access.ADMIN) {
      LOG.info("{} {} command issued", client, verb.toUpperCase(Locale.ROOT));
    }
    switch (verb) {
      case "show" -> view(arguments).writeTo(out);
      case "set" -> checkIsDriversOwn(arguments);
      case "shutdown" -> control.shutdown(shutdown(optional(arguments)));
      case "reload" -> {
        checkCount(arguments, 0);
        return control.reload();
      }
      case "pause" -> {
        return control.pause(optional(arguments));
      }
      case "resume" -> {
        return control.resume(optional(arguments));
      }
      default ->
          throw CommandError.syntax(
              "invalid command '" + verb + "'; use SHOW, RELOAD, PAUSE, RESUME or SHUTDOWN");
    }
    return CompletableFuture.completedFuture(true);
  }

  private Access access(Client client) {
    Config config = control.config();
    if (client.isOperator() || config.get(Settings.ADMIN_USERS).contains(client.user())) {
      return Access.ADMIN;
    }
    return config.get(Settings.STATS_USERS).contains(client.user()) ? Access.STATS : Access.NONE;
  }

  private Table<?> view(List<String> arguments) {
    Supplier<Table<?>> view = views.get(Wire.lowerAscii(String.join(" ", arguments)));
    if (view == null) {
      throw CommandError.syntax(
          "SHOW takes one of " + String.join(", ", views.keySet()).toUpperCase(Locale.ROOT));
    }
    return view.get();
  }

  private Table<?> config() {
    return new Table<>(control.config().rows())
        .text("key", Config.Row::key)
        .text("value", Config.Row::value)
        .text("default", Config.Row::defaultValue)
        .text("changeable", row -> row.changeable() ? "yes" : "no");
  }

  /** Drivers set these as they connect, and the console has nothing that they would affect. */
  private static void checkIsDriversOwn(List<String> arguments) {
    Set<String> harmless = Set.of("application_name", "extra_float_digits", "datestyle");
    if (arguments.isEmpty() || !harmless.contains(Wire.lowerAscii(arguments.get(0)))) {
      throw new CommandError(
          SqlState.FEATURE_NOT_SUPPORTED, "SET is not supported; edit the file and RELOAD");
    }
  }

  private static Control.Shutdown shutdown(@Nullable String argument) {
    return switch (argument == null ? "" : Wire.lowerAscii(argument)) {
      case "" -> Control.Shutdown.IMMEDIATE;
      case "wait_for_servers" -> Control.Shutdown.WAIT_FOR_SERVERS;
      case "wait_for_clients" -> Control.Shutdown.WAIT_FOR_CLIENTS;
      default ->
          throw CommandError.syntax("SHUTDOWN takes WAIT_FOR_SERVERS, WAIT_FOR_CLIENTS or nothing");
    };
  }

  private static @Nullable String optional(List<String> arguments) {
    checkCount(arguments, 1);
    return arguments.isEmpty() ? null : arguments.get(0);
  }

  private static void checkCount(List<String> arguments, int most) {
    if (arguments.size() > most) {
      throw CommandError.syntax("unexpected \"" + arguments.get(most) + "\"");
    }
  }
}
