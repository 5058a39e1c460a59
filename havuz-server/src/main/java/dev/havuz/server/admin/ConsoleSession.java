package dev.havuz.server.admin;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.ProtocolException;
import dev.havuz.pgwire.SqlState;
import dev.havuz.pgwire.Wire;
import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.pgwire.sql.Token;
import dev.havuz.server.client.Client;
import dev.havuz.server.net.Connection;
import dev.havuz.server.net.Inbox;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** One client of the console. It speaks the simple query protocol, one command at a time. */
final class ConsoleSession implements Connection.Listener {
  private static final int MAX_QUERY_BYTES = 64 * 1024;

  private static final Map<String, String> PARAMETERS =
      Map.of(
          "server_version", Version.PGBOUNCER + "/bouncer",
          "client_encoding", "UTF8",
          "server_encoding", "UTF8",
          "DateStyle", "ISO",
          "TimeZone", "GMT",
          "standard_conforming_strings", "on",
          "is_superuser", "on");

  private final AdminConsole console;
  private final Client client;
  private final Connection connection;
  private final Frame frame = new Frame();
  private final Queue<List<String>> commands = new ArrayDeque<>();
  private boolean running;
  private boolean skippingToSync;

  ConsoleSession(AdminConsole console, Client client) {
    this.console = console;
    this.client = client;
    this.connection = client.connection();
  }

  void start() {
    connection.listen(this);
    PARAMETERS.forEach((name, value) -> BackendMessage.parameterStatus(out(), name, value));
    BackendMessage.backendKeyData(out(), client.key());
    BackendMessage.readyForQuery(out(), BackendMessage.IDLE);
    client.greeted();
    onInput();
  }

  @Override
  public void onInput() {
    Inbox in = connection.in();
    try {
      while (!running && connection.isOpen() && connection.isWritable() && step(in)) {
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
    client.disconnect(null, String.valueOf(cause.getMessage()));
  }

  private boolean step(Inbox in) {
    if (!commands.isEmpty()) {
      run(commands.remove());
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
    take(frame.type());
    in.consume(frame.size());
    return true;
  }

  private void take(byte type) {
    if (type == FrontendMessage.TERMINATE) {
      client.disconnect(null, "client close request");
    } else if (type == FrontendMessage.SYNC) {
      skippingToSync = false;
      BackendMessage.readyForQuery(out(), BackendMessage.IDLE);
    } else if (type == FrontendMessage.QUERY && !skippingToSync) {
      split(frame.body().stringBytes());
      if (commands.isEmpty()) {
        BackendMessage.empty(out(), BackendMessage.EMPTY_QUERY_RESPONSE);
        BackendMessage.readyForQuery(out(), BackendMessage.IDLE);
      }
    } else if (!skippingToSync) {
      skippingToSync = true;
      ErrorResponse.error(
              SqlState.FEATURE_NOT_SUPPORTED, "the console takes only the simple query protocol")
          .writeTo(out());
    }
  }

  private void split(byte[] text) {
    SqlLexer lexer = new SqlLexer(text, true);
    while (lexer.next() != Token.END) {
      List<String> words = new ArrayList<>();
      for (; lexer.token() != Token.SEMICOLON && lexer.token() != Token.END; lexer.next()) {
        // Database names keep their case, quoted or not.
        boolean fold =
            lexer.token() == Token.QUOTED_IDENTIFIER
                || (words.isEmpty() && lexer.token() == Token.WORD);
        words.add(Wire.toText(fold ? lexer.identifier() : lexer.text()));
      }
      if (!words.isEmpty()) {
        commands.add(words);
      }
    }
  }

  private void run(List<String> words) {
    String tag = Wire.fromText(words.get(0).toUpperCase(Locale.ROOT));
    try {
      CompletableFuture<?> done = console.run(client, words, out());
      if (done.isDone() && !done.isCompletedExceptionally()) {
        finish(tag, null);
        return;
      }
      running = true;
      done.whenComplete(
          (result, failure) ->
              connection.post(
                  () -> {
                    running = false;
                    finish(
                        tag, failure instanceof CompletionException ? failure.getCause() : failure);
                    onInput();
                  }));
    } catch (CommandError e) {
      finish(tag, e);
    }
  }

  private void finish(String tag, @Nullable Throwable failure) {
    if (failure == null) {
      BackendMessage.commandComplete(out(), tag);
    } else {
      commands.clear();
      (failure instanceof CommandError error
              ? error.toError()
              : ErrorResponse.error(SqlState.INTERNAL_ERROR, failure.toString()))
          .writeTo(out());
    }
    if (commands.isEmpty()) {
      BackendMessage.readyForQuery(out(), BackendMessage.IDLE);
    }
  }

  private ByteBuf out() {
    return connection.out().buffer();
  }
}
