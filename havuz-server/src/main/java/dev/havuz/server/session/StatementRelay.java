package dev.havuz.server.session;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.BodyReader;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.OwnNames;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Request;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.backend.StatementCache;
import dev.havuz.server.catalog.Catalog;
import dev.havuz.server.observe.Counter;
import dev.havuz.server.session.Statements.Change;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Sends on the messages that carry or name SQL, so that prepared statements follow their client.
 * Each method says whether the message went; if not, it is to be offered again.
 *
 * <p>A client's Parse always reaches the server, so its errors, notices, locks and result are those
 * of a direct connection. Only then may the statement take the place of an equal one.
 */
final class StatementRelay {
  private final Lease lease;
  private final Statements statements;
  private final StatementCache cache;
  private final Sender sender;
  private final StatementPlacer placer;

  private final CommandRelay commands;
  private final SessionState state;
  private final Catalog catalog;

  /** The unnamed statement while nothing has asked for its shape, and a portal bound from it. */
  private @Nullable Statement undescribed;

  private @Nullable String undescribedPortal;

  StatementRelay(Lease lease, SessionState state, Backend backend) {
    this.lease = lease;
    this.state = state;
    this.statements = state.statements;
    this.catalog = backend.pool().database().catalog();
    this.cache = backend.statements();
    this.sender = backend.sender();
    this.placer = new StatementPlacer(lease, statements, backend);
    this.commands = new CommandRelay(lease, state, backend, placer);
  }

  /** Sends a message, or says that it is to be offered again. */
  boolean send(Frame message) {
    byte type = message.type();
    if (type != FrontendMessage.BIND && type != FrontendMessage.DESCRIBE) {
      describeUnnamed();
    }
    boolean sent =
        switch (type) {
          case FrontendMessage.QUERY -> query(message);
          case FrontendMessage.PARSE -> parse(message);
          case FrontendMessage.BIND -> bind(message);
          case FrontendMessage.EXECUTE -> commands.execute(message);
          case FrontendMessage.FUNCTION_CALL ->
              commands.willRun(Statement.UNKNOWN) && lease.sendAsIs(message);
          case FrontendMessage.DESCRIBE -> describe(message);
          case FrontendMessage.CLOSE -> close(message);
          default -> lease.sendAsIs(message);
        };
    if (sent) {
      placer.messageGone();
    }
    return sent;
  }

  /** The server has failed, and skips everything up to the next Sync. */
  void skipping() {
    placer.messageGone();
    undescribed = null;
  }

  private boolean query(Frame message) {
    BodyReader body = message.body();
    Statement statement =
        message.isOversized()
            ? Statement.readStart(body, state.dialect())
            : Statement.of(body.stringBytes(), Definition.NO_PARAMETERS, state.dialect(), catalog);
    if (!commands.willRun(statement) || !placer.placeNamedIn(statement.scan)) {
      return false;
    }
    if (statements.get("") != null || statements.isPending("") || cache.underOwnName("") != null) {
      // Any Query drops the unnamed statement. The mark is skipped exactly if the Query is.
      sender.mark(new Renaming(statements.propose("", null)));
    }
    commands.query(message, statement);
    return true;
  }

  private boolean parse(Frame message) {
    BodyReader body = message.body();
    String name = Wire.truncateName(body.wireString());
    Statement statement =
        message.isOversized()
            ? Statement.readStart(body, state.dialect())
            : Statement.read(body, state.dialect(), catalog);
    if ((!name.isEmpty() && statements.isUnsettled(name)) || !placer.placeNamedIn(statement.scan)) {
      return false;
    }
    Definition definition = lease.isForLife() ? null : statement.definition();
    if (name.isEmpty()) {
      undescribed = definition == null ? null : statement;
      undescribedPortal = null;
      sendAsIs(message, Request.PARSE, new Renaming(statements.propose(name, statement)));
      return true;
    }
    lease.count(Counter.CLIENT_PARSES);
    if (statements.get(name) != null) {
      placer.mirrorExistence(name);
      sendAsIs(message, Request.PARSE, lease.relayed());
    } else if (definition == null) {
      placer.mirrorExistence(name);
      sendAsIs(message, Request.PARSE, new Renaming(statements.propose(name, statement)));
    } else {
      parseShared(name, statement, definition);
    }
    return true;
  }

  private boolean bind(Frame message) {
    BodyReader body = message.body();
    String portal = body.wireString();
    String given = body.wireString();
    String name = Wire.truncateName(given);
    if (name.isEmpty()) {
      undescribedPortal = portal;
    } else {
      describeUnnamed();
    }
    // A statement that we do not know can still exist, if a function has prepared it.
    Statement known = statements.get(name);
    Statement statement = known == null ? Statement.UNKNOWN : known;
    boolean mayExist = known != null || !name.isEmpty();
    if (statements.isUnsettled(name) || (mayExist && !commands.willRun(statement))) {
      return false;
    }
    String located = placer.locate(name, false);
    if (located == null) {
      return false;
    }
    commands.bound(portal, statement);
    lease.tracker().willBind(statement.scan, body.copy());
    if (known != null) {
      known.bound = true;
    }
    if (located.equals(name)) {
      sendAsIs(message, Request.BIND, lease.relayed());
    } else {
      lease.count(Counter.BINDS);
      ByteBuf out = sender.request(Request.BIND, new UnderOtherName(located, given));
      FrontendMessage.bind(out, portal, located, body, message.size() - message.present());
    }
    return true;
  }

  private boolean describe(Frame message) {
    String name = statementName(message);
    Statement unnamed = undescribed;
    if (unnamed != null && (name == null ? isAboutUndescribedPortal(message) : name.isEmpty())) {
      undescribed = null;
      sendAsIs(message, Request.DESCRIBE, new Unnamed(unnamed, true));
      return true;
    }
    describeUnnamed();
    if (name == null) {
      return lease.sendAsIs(message);
    }
    String located = placer.locate(name, true);
    if (located == null) {
      return false;
    }
    if (placer.isStale(statements.get(name))) {
      sender.describeStatement(located, new WithoutResult());
      lease.refuse(StandIn.RESULT_CHANGED, false);
    } else if (located.equals(name)) {
      lease.sendAsIs(message);
    } else {
      sender.describeStatement(located, new UnderOtherName(located, name));
    }
    return true;
  }

  private boolean isAboutUndescribedPortal(Frame describe) {
    BodyReader body = describe.body();
    return body.int8() == FrontendMessage.PORTAL && body.wireString().equals(undescribedPortal);
  }

  /** Most clients ask for the shape themselves, which saves the server saying it twice. */
  private void describeUnnamed() {
    if (undescribed != null) {
      sender.describeStatement("", new Unnamed(undescribed, false));
      undescribed = null;
    }
  }

  /** A shared statement stays for other clients; the server closes only the client's own name. */
  private boolean close(Frame message) {
    String name = statementName(message);
    if (name == null) {
      sendAsIs(message, Request.CLOSE, lease.relayed());
    } else {
      Reply closed = new Renaming(statements.propose(name, null));
      sender.closeStatement(name.startsWith(OwnNames.PREFIX) ? OwnNames.NOTHING : name, closed);
    }
    return true;
  }

  /** The statement that a Describe or a Close is about, or null if it is about a portal. */
  private static @Nullable String statementName(Frame message) {
    BodyReader body = message.body();
    if (body.int8() != FrontendMessage.STATEMENT) {
      return null;
    }
    String name = body.wireString();
    if (body.remaining() > 0) {
      throw new ProtocolException("invalid message format");
    }
    return Wire.truncateName(name);
  }

  private void sendAsIs(Frame message, Request request, Reply reply) {
    message.copyTo(sender.request(request, reply));
  }

  private void parseShared(String name, Statement statement, Definition definition) {
    String fresh = placer.newSharedName();
    statement.nameWhileParsing = fresh;
    Change change = statements.propose(name, statement);
    Sharing sharing = new Sharing(statement, definition, fresh, lease.analysisKey());
    Reply parsed =
        new Relayed(lease) {
          @Override
          public void settled(Outcome outcome) {
            statements.withdraw(change);
            if (outcome == Outcome.DONE) {
              statements.set(name, statement);
              sharing.exists = true;
            }
          }
        };
    definition.writeParse(sender.request(Request.PARSE, parsed), fresh);
    sender.describeStatement(fresh, sharing);
  }

  /** Learns the shape of a statement that the client has just parsed, and shares it under that. */
  private final class Sharing extends Describing {
    private final Statement statement;
    private final Definition definition;
    private final String name;
    private final Object analysisKey;
    boolean exists;

    Sharing(Statement statement, Definition definition, String name, Object analysisKey) {
      super(StatementRelay.this.lease, false);
      this.statement = statement;
      this.definition = definition;
      this.name = name;
      this.analysisKey = analysisKey;
    }

    @Override
    public void settled(Outcome outcome) {
      statement.nameWhileParsing = null;
      if (outcome == Outcome.DONE) {
        statement.define(description.of(definition).intern());
      }
      if (exists) {
        cache.share(statement.key(analysisKey), name);
      }
    }
  }

  /** A message that changes what a name stands for, for the client and on the backend alike. */
  private final class Renaming extends Relayed {
    private final Change change;

    Renaming(Change change) {
      super(StatementRelay.this.lease);
      this.change = change;
    }

    @Override
    public void settled(Outcome outcome) {
      statements.withdraw(change);
      if (outcome == Outcome.DONE) {
        set(change.name(), change.statement());
      } else if (outcome == Outcome.FAILED && change.name().isEmpty()) {
        // The server drops the unnamed statement before it tries to parse another.
        set("", null);
      }
    }
  }

  /** Remembers the shape of the unnamed statement. */
  private final class Unnamed extends Describing {
    private final Statement statement;

    Unnamed(Statement statement, boolean askedByClient) {
      super(StatementRelay.this.lease, askedByClient);
      this.statement = statement;
    }

    @Override
    public void settled(Outcome outcome) {
      Definition definition = statement.definition();
      if (outcome == Outcome.DONE && definition != null) {
        statement.define(description.of(definition));
      }
    }
  }

  /** Puts the client's name for a statement into errors that quote ours. */
  private final class UnderOtherName extends Relayed {
    private final String ours;
    private final String theirs;

    UnderOtherName(String ours, String theirs) {
      super(StatementRelay.this.lease);
      this.ours = ours;
      this.theirs = theirs;
    }

    @Override
    ErrorResponse translate(ErrorResponse error) {
      return error.replace(ours, theirs);
    }
  }

  /** Describes only the parameters, as PostgreSQL does before it notices a changed result. */
  private final class WithoutResult extends Relayed {
    WithoutResult() {
      super(StatementRelay.this.lease);
    }

    @Override
    boolean passes(Frame message) {
      return message.type() != BackendMessage.ROW_DESCRIPTION;
    }
  }

  private void set(String name, @Nullable Statement statement) {
    statements.set(name, statement);
    cache.setUnderOwnName(name, statement);
  }
}
