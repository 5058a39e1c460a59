package dev.havuz.server.e2e.harness;

import dev.havuz.testkit.wire.BackendMessage;
import dev.havuz.testkit.wire.Bytes;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.Reply;
import dev.havuz.testkit.wire.WireClient;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** One named client of a script during one run. It writes all that it does into the transcript. */
final class Actor {
  /**
   * Reads what intruders change. It must name no custom setting and no object, or the pooler would
   * give it a new backend, on which nothing could have leaked.
   */
  private static final String OWN_STATE =
      Intruder.BUILT_IN_SETTINGS.keySet().stream()
          .collect(Collectors.joining("; SHOW ", "SHOW role; SHOW ", ""));

  private static final String OWN_TENANT = "SELECT current_setting('app.tenant', true)";

  private final String name;
  private final WireClient client;
  private final Transcript transcript;
  private final ParameterReports reports =
      new ParameterReports(SharedPostgres.server().majorVersion());
  private final List<BackendMessage> unclaimed = new ArrayList<>();
  private boolean connected = true;
  private boolean idle = true;
  private boolean pinned;
  private boolean listening;

  Actor(String name, WireClient.Builder login, Transcript transcript) {
    this.name = name;
    this.transcript = transcript;
    transcript.add(name, "logs in");
    client = login.connect();
    client.greeting().messages().forEach(this::record);
  }

  boolean isConnected() {
    return connected;
  }

  /** Whether a pooler may keep a backend for this client now. */
  boolean needsBackend() {
    return connected && (pinned || !idle);
  }

  boolean needsListener() {
    return connected && listening;
  }

  void listen(boolean listening) {
    this.listening = listening;
  }

  void pin(boolean pinned) {
    this.pinned = pinned;
  }

  void send(Bytes messages) {
    idle = false;
    SentMessage.split(messages).forEach(message -> transcript.add(name, "> " + message));
    try {
      client.send(messages);
    } catch (UncheckedIOException e) {
      // A server may hang up in mid-write. What it said before that is still there to be read.
      if (e.getCause() instanceof SocketTimeoutException) {
        throw e;
      }
    }
  }

  /** Reads up to and including a message of this type, or to the end of the connection. */
  void readUntil(char type) {
    while (connected) {
      Optional<BackendMessage> message = client.read();
      if (message.isEmpty()) {
        drop("is disconnected");
        return;
      }
      record(message.get());
      unclaimed.add(message.get());
      if (message.get().type() == type) {
        return;
      }
    }
  }

  /** Reads all that is owed, which is this many ReadyForQuery messages. */
  void readReplies(int count) {
    for (int i = 0; i < count; i++) {
      readUntil('Z');
    }
    idle = connected && unclaimed.get(unclaimed.size() - 1).body().int8() == 'I';
  }

  void readToEnd() {
    readUntil('\0');
  }

  /** Returns what has been read since the last call. */
  Reply takeReceived() {
    Reply reply = new Reply(unclaimed);
    unclaimed.clear();
    return reply;
  }

  /** Shows any state that leaked in, and any reply too many, and then leaves. */
  void finish() {
    if (idle) {
      for (String sql : List.of(OWN_STATE, OWN_TENANT)) {
        send(Frontend.query(sql));
        readReplies(1);
      }
    }
    leave();
  }

  void leave() {
    if (connected) {
      send(Frontend.terminate());
      readToEnd();
    }
  }

  void vanish() {
    drop("vanishes");
  }

  void close() {
    client.close();
  }

  private void drop(String event) {
    transcript.add(name, event);
    connected = false;
    close();
  }

  private void record(BackendMessage message) {
    if (message.type() == 'S') {
      reports.add(message);
      return;
    }
    for (String report : reports.takeBefore(message.type())) {
      transcript.add(name, "< ParameterStatus " + report);
    }
    transcript.received(name, message);
  }
}
