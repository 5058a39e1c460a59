package dev.havuz.server.session;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.OwnNames;
import dev.havuz.server.backend.Request;
import dev.havuz.server.backend.Residue;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.backend.StatementCache;
import dev.havuz.server.catalog.Effect;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.catalog.Scan.Command;
import dev.havuz.server.catalog.Scan.Kind;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sends on the two messages that run SQL, Query and Execute, with whatever their commands need
 * beyond being relayed. Each method says whether the message went.
 */
final class CommandRelay {
  private final Lease lease;
  private final SessionState state;
  private final StatementCache cache;
  private final Sender sender;
  private final StatementPlacer placer;

  /** What a reset returns to, where that is not the server's default. */
  private final Map<String, String> origins;

  /** The portals whose commands need more than relaying. */
  private @Nullable Map<String, Statement> watchedPortals;

  CommandRelay(Lease lease, SessionState state, Backend backend, StatementPlacer placer) {
    this.lease = lease;
    this.state = state;
    this.cache = backend.statements();
    this.sender = backend.sender();
    this.placer = placer;
    this.origins = backend.fence().overBaseline(state.startup);
  }

  /** Notes that a statement is about to run, with those that it EXECUTEs; false to hold it. */
  boolean willRun(Statement statement) {
    statement.scan.use();
    if (!lease.tracker().willRun(statement)) {
      return false;
    }
    for (Command command : statement.scan.commands()) {
      Statement executed =
          command.kind() == Kind.EXECUTE ? state.statements.get(command.statement()) : null;
      if (executed != null) {
        executed.scan.use();
        if (!lease.tracker().willRun(executed)) {
          return false;
        }
        lease.tracker().willBind(executed.scan, null);
      }
    }
    lease.session().meter().running(statement.scan);
    return true;
  }

  void query(Frame message, Statement statement) {
    Scan scan = statement.scan;
    Definition definition = statement.definition();
    Relayed reply = replyTo(statement);
    if (definition != null && Restoration.isNeeded(scan, origins)) {
      Restoration.writeQuery(sender, definition.sql(), scan, origins, reply);
    } else {
      message.copyTo(sender.request(Request.QUERY, reply));
    }
    if (scan.deallocates()) {
      lease.awaitAnswers();
    }
  }

  void bound(String portal, Statement statement) {
    Scan scan = statement.scan;
    if (scan.deallocates()
        || !scan.resets().isEmpty()
        || scan.footprint().has(Effect.SIGNALS_BACKEND)) {
      watchedPortals = watchedPortals == null ? new HashMap<>() : watchedPortals;
      watchedPortals.put(Wire.truncateName(portal), statement);
    } else if (watchedPortals != null) {
      watchedPortals.remove(Wire.truncateName(portal));
    }
  }

  boolean execute(Frame message) {
    Statement statement =
        watchedPortals == null
            ? null
            : watchedPortals.get(Wire.truncateName(message.body().wireString()));
    if (statement == null) {
      return lease.sendAsIs(message);
    }
    Scan scan = statement.scan;
    if (!placer.placeNamedIn(scan)) {
      return false;
    }
    message.copyTo(sender.request(Request.EXECUTE, replyTo(statement)));
    List<String> restoring = Restoration.statements(scan, origins);
    Injected quiet = new Injected(lease);
    restoring.forEach(sql -> sender.runAside(sql, List.of(), quiet));
    if (scan.form() == Scan.Form.DISCARD_ALL && !restoring.isEmpty()) {
      // DISCARD ALL commits at once, so what follows it has to as well.
      sender.commitAside(quiet);
    }
    if (scan.deallocates()) {
      lease.awaitAnswers();
    }
    return true;
  }

  private Relayed replyTo(Statement statement) {
    Definition definition = statement.definition();
    if (statement.scan.deallocates()) {
      return new Deallocating(statement.scan);
    }
    return definition != null && statement.scan.footprint().has(Effect.SIGNALS_BACKEND)
        ? new Signalling(lease, definition.sql())
        : lease.relayed();
  }

  /** Follows SQL that makes or drops prepared statements, by the tags of its commands. */
  private final class Deallocating extends Relayed {
    private final Scan scan;
    private final Iterator<Command> commands;

    Deallocating(Scan scan) {
      super(CommandRelay.this.lease);
      this.scan = scan;
      this.commands = scan.commands().stream().filter(c -> c.kind() != Kind.EXECUTE).iterator();
    }

    @Override
    boolean passes(Frame message) {
      if (message.type() == BackendMessage.COMMAND_COMPLETE) {
        String tag = message.body().wireString();
        if (cache.noteTag(tag)) {
          state.statements.deallocateAll();
        } else if (tag.equals(Kind.PREPARE.name()) || tag.equals(Kind.DEALLOCATE.name())) {
          follow(tag, commands.hasNext() ? commands.next() : null);
        }
        lease.tracker().noteTag(tag, scan);
      }
      return true;
    }

    private void follow(String tag, @Nullable Command command) {
      if (command == null
          || !command.kind().name().equals(tag)
          || command.statement().startsWith(OwnNames.PREFIX)) {
        lease.backend().fence().soil(Residue.STATEMENTS);
      } else {
        // The review finds out the rest about it.
        Statement statement = command.kind() == Kind.PREPARE ? new Statement(null, scan) : null;
        state.statements.set(command.statement(), statement);
        cache.setUnderOwnName(command.statement(), statement);
      }
    }
  }
}
