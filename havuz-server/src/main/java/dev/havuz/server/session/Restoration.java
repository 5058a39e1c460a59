package dev.havuz.server.session;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.pgwire.Frame;
import dev.havuz.pgwire.FrontendMessage;
import dev.havuz.pgwire.Wire;
import dev.havuz.server.backend.Assignment;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Request;
import dev.havuz.server.backend.Sender;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.net.Outbox;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes RESET return to a client's startup settings. A shared backend never had that startup packet
 * and would go back to its own defaults, so each reset is followed by statements that set them
 * again, in the same transaction and with the same fate.
 */
final class Restoration {

  private static final List<String> IDENTITY = List.of("session_authorization", "role");

  /**
   * Statements that were put into a Query.
   *
   * @param after the index of the client's statement that they follow
   * @param position how many characters of the client's text come before them
   */
  private record Insertion(int after, int count, int position, int length) {}

  private Restoration() {}

  /** Whether the scan has a reset that needs anything done. */
  static boolean isNeeded(Scan scan, Map<String, String> startup) {
    return !statements(scan, startup).isEmpty();
  }

  /** All that follows the text of a Parse, which has one statement, or a DISCARD ALL. */
  static List<String> statements(Scan scan, Map<String, String> startup) {
    if (scan.form() == Scan.Form.DISCARD_ALL) {
      return set(startup, name -> true, false);
    }
    return scan.resets().isEmpty()
        ? List.of()
        : scan.resets().stream().flatMap(reset -> statements(reset, startup).stream()).toList();
  }

  /** Writes a Query with the statements put in, whose answers {@code reply} is kept from. */
  static void writeQuery(
      Sender sender, String sql, Scan scan, Map<String, String> startup, Relayed reply) {
    if (scan.form() == Scan.Form.DISCARD_ALL) {
      // It must be alone in its Query. The client gets the second one's ReadyForQuery.
      FrontendMessage.query(
          sender.request(Request.QUERY, new Filter(reply, List.of(), false)), sql);
      FrontendMessage.query(
          sender.request(Request.QUERY, new OnlyReady(reply)),
          String.join("; ", statements(scan, startup)));
      return;
    }
    StringBuilder text = new StringBuilder();
    List<Insertion> insertions = new ArrayList<>();
    int copied = 0;
    int characters = 0;
    for (Scan.Reset reset : scan.resets()) {
      List<String> statements = statements(reset, startup);
      // On a new line, since the reset may end in a comment.
      String added =
          statements.stream().map(statement -> "\n;" + statement).collect(Collectors.joining());
      String part = sql.substring(copied, reset.end());
      characters += (int) Wire.toText(part).codePoints().count();
      insertions.add(new Insertion(reset.index(), statements.size(), characters, added.length()));
      text.append(part).append(added);
      copied = reset.end();
    }
    text.append(sql, copied, sql.length());
    FrontendMessage.query(
        sender.request(Request.QUERY, new Filter(reply, insertions, true)), text.toString());
  }

  private static List<String> statements(Scan.Reset reset, Map<String, String> startup) {
    String setting = reset.setting();
    Predicate<String> affected =
        setting == null
            ? name -> !IDENTITY.contains(name)
            : name ->
                name.equals(setting)
                    || (setting.equals(IDENTITY.get(0)) && IDENTITY.contains(name));
    return set(startup, affected, reset.local());
  }

  private static List<String> set(
      Map<String, String> startup, Predicate<String> affected, boolean local) {
    return startup.keySet().stream()
        .filter(affected)
        .sorted(Comparator.comparingInt(IDENTITY::indexOf))
        .map(name -> new Assignment(name, requireNonNull(startup.get(name))).toSql(local))
        .toList();
  }

  /** Passes on the answers to the client's own statements. */
  private static final class Filter extends Relayed {
    private final Relayed inner;
    private final List<Insertion> insertions;
    private final boolean last;
    private int completed;
    private int toSwallow;

    /** A reset is not complete before what was put in after it, which may include the commit. */
    private @Nullable String heldTag;

    Filter(Relayed inner, List<Insertion> insertions, boolean last) {
      super(inner.lease);
      this.inner = inner;
      this.insertions = insertions;
      this.last = last;
    }

    @Override
    public @Nullable Outbox destination() {
      return toSwallow > 0 ? null : super.destination();
    }

    @Override
    boolean passes(Frame message) {
      if (message.type() != BackendMessage.COMMAND_COMPLETE) {
        return inner.passes(message);
      }
      if (toSwallow > 0) {
        toSwallow--;
      } else {
        heldTag = inner.passes(message) ? message.body().wireString() : null;
        int index = completed++;
        toSwallow =
            insertions.stream()
                .filter(insertion -> insertion.after() == index)
                .mapToInt(Insertion::count)
                .sum();
      }
      Outbox out = destination();
      if (heldTag != null && out != null) {
        BackendMessage.commandComplete(out.buffer(), heldTag);
      }
      return false;
    }

    @Override
    ErrorResponse translate(ErrorResponse error) {
      return error.mapPosition(
          position -> {
            int own = position;
            for (Insertion insertion : insertions) {
              own -= own > insertion.position() + insertion.length() ? insertion.length() : 0;
            }
            return own;
          });
    }

    @Override
    public void ready(byte transactionStatus) {
      if (last) {
        super.ready(transactionStatus);
      }
    }
  }

  /** Passes on nothing but the ReadyForQuery. It fails if the DISCARD ALL did, in a transaction. */
  private record OnlyReady(Relayed inner) implements Reply {
    @Override
    public void ready(byte transactionStatus) {
      inner.ready(transactionStatus);
    }
  }
}
