package dev.havuz.server.session;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.sql.SqlText;
import dev.havuz.server.backend.Marks;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Request;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.catalog.Footprint;
import dev.havuz.server.catalog.Scan;
import io.netty.util.concurrent.ScheduledFuture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that the client has been told is open, and that no backend knows of yet: a BEGIN,
 * and perhaps SET TRANSACTION and SET LOCAL, all of kinds that cannot fail. They go out with the
 * first real statement. The snapshot is taken at that statement anyway, so nothing is seen sooner.
 */
final class DeferredTransaction {
  /** After this it takes a backend, so that {@code now()} and the server's time-outs stay close. */
  static final Duration MAX_DELAY = Duration.ofSeconds(1);

  private static final int MAX_COMMANDS = 32;
  private static final int MAX_COMMAND_BYTES = 1024;

  private final List<String> commands = new ArrayList<>();
  private final Footprint footprint = new Footprint();
  private final @Nullable ScheduledFuture<?> timer;
  private boolean failed;
  private boolean doubted;

  DeferredTransaction(@Nullable ScheduledFuture<?> timer) {
    this.timer = timer;
  }

  /** Whether the server has accepted a command of this kind, and so will accept this one. */
  static boolean cannotFail(SingleRequest request, Marks marks) {
    Scan scan = request.scan();
    String sql = request.sql();
    // Only the value differs from what was accepted. An extension's own setting could refuse it.
    return scan.pace().isProven()
        && sql.length() <= MAX_COMMAND_BYTES
        && SqlText.isAscii(sql)
        && sql.indexOf('\\') < 0
        && !hasPrefixedString(sql)
        && marks.arePlaceholders(scan.footprint().setLocally());
  }

  /** SET refuses {@code B'1'} and its like, which have the shape of any other string. */
  private static boolean hasPrefixedString(String sql) {
    int quote = sql.indexOf('\'');
    return quote > 0 && Character.isLetter(sql.charAt(quote - 1));
  }

  boolean hasRoom() {
    return !failed && commands.size() < MAX_COMMANDS;
  }

  void add(SingleRequest request) {
    commands.add(request.sql());
    footprint.add(request.scan().footprint());
  }

  Footprint footprint() {
    return footprint;
  }

  byte status() {
    return failed ? BackendMessage.FAILED : BackendMessage.IN_TRANSACTION;
  }

  /** A request in it was canceled before it got a backend. */
  void fail() {
    failed = true;
  }

  boolean hasFailed() {
    return failed;
  }

  /** A backend has refused it after all. The next one's error is to reach the client. */
  void doubt() {
    doubted = true;
  }

  boolean isDoubted() {
    return doubted;
  }

  void writeTo(Sender sender, Reply reply) {
    for (int i = 0; i < commands.size(); i++) {
      // An application has only a few ways to say BEGIN.
      if (i > 0 || !sender.runKept(commands.get(i), sql -> sql, reply)) {
        sender.runOnce(commands.get(i), reply);
      }
    }
    // The client must not find a portal that it did not make.
    FrontendMessage.close(sender.request(Request.CLOSE, reply), FrontendMessage.PORTAL, "");
  }

  void end() {
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
