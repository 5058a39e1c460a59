package dev.havuz.server.admin;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.BindValues;
import dev.havuz.pgwire.BodyReader;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.client.Client;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import dev.havuz.server.net.SocketFaults;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client of the console, in the simple or the extended protocol. One command runs at a time.
 */
final class ConsoleSession implements Connection.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(ConsoleSession.class);
  private static final int MAX_QUERY_BYTES = 64 * 1024;
  private static final int MAX_STATEMENTS = 1024;
  private static final int MAX_STATEMENT_BYTES = 4096;

  /** Each can hold the rows of a SHOW. */
  private static final int MAX_PORTALS = 16;

  /** A timer, since the loop would run a plain task before it looks at its sockets again. */
  private static final Duration BETWEEN_SLICES = Duration.ofNanos(1);

  private static final Map<String, String> PARAMETERS =
      Map.of(
          "server_version", Version.PGBOUNCER + "/bouncer",
          "client_encoding", "UTF8",
          "server_encoding", "UTF8",
          "DateStyle", "ISO",
          "TimeZone", "GMT",
          "integer_datetimes", "on",
          "standard_conforming_strings", "on",
          "is_superuser", "on");

  private final AdminConsole console;
  private final Client client;
  private final Connection connection;
  private final Frame frame = new Frame();
  private final Map<String, Optional<Command>> statements = new HashMap<>();
  private final Map<String, Portal> portals = new HashMap<>();

  /** What is left of a Query. */
  private final Queue<Command> queued = new ArrayDeque<>();

  private @Nullable Outcome running;
  private @Nullable Portal answering;
  private boolean givingWay;
  private boolean inQuery;
  private boolean skippingToSync;

  ConsoleSession(AdminConsole console, Client client) {
    this.console = console;
    this.client = client;
    this.connection = client.connection();
  }

  void start() {
    connection.listen(this);
    client.onCancel(this::cancel);
    PARAMETERS.forEach((name, value) -> BackendMessage.parameterStatus(out(), name, value));
    BackendMessage.backendKeyData(out(), client.key());
    ready();
    client.greeted();
    onInput();
  }

  @Override
  public void onInput() {
    Inbox in = connection.in();
    try {
      while (running == null
          && !givingWay
          && connection.isOpen()
          && connection.isWritable()
          && step(in)) {
        connection.out().flush();
      }
    } catch (ProtocolException e) {
      client.disconnect(e.toFatal(), String.valueOf(e.getMessage()));
    }
    connection.out().flush();
    connection.read(in.size() <= MAX_QUERY_BYTES);
  }

  @Override
  public void onWritable() {
    onInput();
  }

  @Override
  public void onClosed() {
    client.disconnect(null, "client unexpected eof");
  }

  @Override
  public void onFailure(Throwable cause) {
    client.disconnect(null, SocketFaults.describe(cause));
  }

  private boolean step(Inbox in) {
    if (answering != null) {
      answer(answering);
      return true;
    }
    if (inQuery) {
      attempt(this::continueQuery);
      return true;
    }
    if (!in.peek(frame)) {
      return false;
    }
    FrontendMessage.checkHeader(frame);
    if (frame.size() > MAX_QUERY_BYTES) {
      throw new ProtocolException(
          "the console takes commands of up to " + MAX_QUERY_BYTES + " bytes");
    }
    if (!frame.isViewable()) {
      return false;
    }
    attempt(() -> take(frame.type(), frame.body()));
    in.consume(frame.size());
    return true;
  }

  private void take(byte type, BodyReader body) {
    if (skippingToSync && type != FrontendMessage.SYNC && type != FrontendMessage.TERMINATE) {
      return;
    }
    switch (type) {
      case FrontendMessage.TERMINATE -> client.disconnect(null, "client close request");
      case FrontendMessage.SYNC -> ready();
      case FrontendMessage.QUERY -> query(body.stringBytes());
      case FrontendMessage.PARSE -> parse(body.wireString(), body.stringBytes());
      case FrontendMessage.BIND ->
          bind(body.wireString(), body.wireString(), BindValues.read(body));
      case FrontendMessage.DESCRIBE -> describe(body.int8(), body.wireString());
      case FrontendMessage.EXECUTE ->
          execute(find(portals, "portal", body.wireString()), body.int32());
      case FrontendMessage.CLOSE -> close(body.int8(), body.wireString());
      case FrontendMessage.FLUSH -> {}
      default -> throw new ProtocolException("unsupported packet type for admin console: " + type);
    }
  }

  private void query(byte[] text) {
    inQuery = true;
    queued.addAll(Command.parse(text));
    if (queued.isEmpty()) {
      BackendMessage.empty(out(), BackendMessage.EMPTY_QUERY_RESPONSE);
    }
  }

  private void continueQuery() {
    if (queued.isEmpty()) {
      ready();
    } else {
      Portal portal = new Portal(queued.remove(), List.of());
      portal.describe(out(), this::run);
      execute(portal, 0);
    }
  }

  private void parse(String name, byte[] text) {
    if (name.length() + text.length > MAX_STATEMENT_BYTES) {
      throw new CommandError(
          "the console prepares commands of up to " + MAX_STATEMENT_BYTES + " bytes");
    }
    List<Command> commands = Command.parse(text);
    if (commands.size() > 1) {
      throw new CommandError("cannot insert multiple commands into a prepared statement");
    }
    keep(statements, MAX_STATEMENTS, "prepared statement", name, commands.stream().findFirst());
    BackendMessage.empty(out(), BackendMessage.PARSE_COMPLETE);
  }

  private void bind(String portal, String statement, BindValues values) {
    if (!values.values().isEmpty()) {
      throw new CommandError("the console's commands take no parameters");
    }
    keep(portals, MAX_PORTALS, "portal", portal, portalOf(statement, values.resultFormats()));
    BackendMessage.empty(out(), BackendMessage.BIND_COMPLETE);
  }

  private void describe(byte kind, String name) {
    boolean ofStatement = kind == FrontendMessage.STATEMENT;
    Portal portal = ofStatement ? portalOf(name, List.of()) : find(portals, "portal", name);
    if (ofStatement) {
      BackendMessage.noParameters(out());
    }
    if (!portal.describe(out(), this::run)) {
      BackendMessage.empty(out(), BackendMessage.NO_DATA);
    }
  }

  private void close(byte kind, String name) {
    (kind == FrontendMessage.STATEMENT ? statements : portals).remove(name);
    BackendMessage.empty(out(), BackendMessage.CLOSE_COMPLETE);
  }

  private void execute(Portal portal, int limit) {
    if (portal.isEmpty()) {
      BackendMessage.empty(out(), BackendMessage.EMPTY_QUERY_RESPONSE);
      return;
    }
    Outcome outcome = portal.start(this::run);
    portal.want(limit);
    if (outcome.done().isDone() && !outcome.done().isCompletedExceptionally()) {
      answer(portal);
    } else {
      running = outcome;
      outcome
          .done()
          .whenComplete((result, failure) -> connection.post(() -> finish(portal, failure)));
    }
  }

  private void finish(Portal portal, @Nullable Throwable failure) {
    running = null;
    if (failure == null) {
      answering = portal;
    } else {
      report(failure instanceof CompletionException ? failure.getCause() : failure);
    }
    onInput();
  }

  /** A long answer goes in slices, and the loop serves its other clients in between. */
  private void answer(Portal portal) {
    givingWay = !portal.writeSlice(out());
    answering = givingWay ? portal : null;
    if (givingWay) {
      connection.after(
          BETWEEN_SLICES,
          () -> {
            givingWay = false;
            onInput();
          });
    }
  }

  private void cancel() {
    if (running != null && !running.done().isDone()) {
      running.onCancel().run();
    }
  }

  private Outcome run(Command command) {
    return console.run(client, command);
  }

  private void attempt(Runnable work) {
    try {
      work.run();
    } catch (CommandError e) {
      report(e);
    }
  }

  private void report(@Nullable Throwable failure) {
    ErrorResponse error =
        failure instanceof CommandError refused
            ? refused.response()
            : failure instanceof CancellationException
                ? ErrorResponse.error(
                    SqlState.QUERY_CANCELED, "canceling statement due to user request")
                : ErrorResponse.error(SqlState.INTERNAL_ERROR, String.valueOf(failure));
    LOG.warn("{} {}", client, error.message());
    error.writeTo(out());
    queued.clear();
    skippingToSync = !inQuery;
  }

  private void ready() {
    inQuery = false;
    skippingToSync = false;
    portals.clear();
    BackendMessage.readyForQuery(out(), BackendMessage.IDLE);
  }

  private Portal portalOf(String statement, List<Integer> formats) {
    return new Portal(find(statements, "prepared statement", statement).orElse(null), formats);
  }

  private static <T> T find(Map<String, T> named, String kind, String name) {
    T found = named.get(name);
    if (found == null) {
      throw new CommandError(kind + " \"" + Wire.toText(name) + "\" does not exist");
    }
    return found;
  }

  private static <T> void keep(Map<String, T> named, int most, String kind, String name, T value) {
    if (!name.isEmpty() && named.containsKey(name)) {
      throw new CommandError(kind + " \"" + Wire.toText(name) + "\" already exists");
    }
    if (!name.isEmpty() && named.size() >= most) {
      throw new CommandError("the console keeps no more than " + most + " " + kind + "s");
    }
    named.put(name, value);
  }

  private ByteBuf out() {
    return connection.out().buffer();
  }
}
