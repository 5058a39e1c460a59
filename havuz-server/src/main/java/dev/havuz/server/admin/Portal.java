package dev.havuz.server.admin;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BackendMessage;
import dev.havuz.pgwire.Wire;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A command on its way to the client: how its rows are wanted, and how many have gone. */
final class Portal {
  /** About a millisecond's work. */
  static final int SLICE_ROWS = 200;

  private final @Nullable Command command;
  private final List<Integer> formats;
  private @Nullable Outcome outcome;
  private int sent;
  private long suspendAt;

  /** The command is null for an empty statement. */
  Portal(@Nullable Command command, List<Integer> formats) {
    this.command = command;
    this.formats = formats;
  }

  boolean isEmpty() {
    return command == null;
  }

  /** Runs the command, unless it has run. */
  Outcome start(Function<Command, Outcome> runner) {
    if (outcome == null) {
      Outcome fresh = runner.apply(requireNonNull(command));
      if (fresh.table() != null && !fresh.table().takes(formats)) {
        throw new CommandError("the result formats of Bind do not fit the columns");
      }
      outcome = fresh;
    }
    return outcome;
  }

  /** Writes a RowDescription, and says whether there is one. Only a SHOW is run for that. */
  boolean describe(ByteBuf out, Function<Command, Outcome> runner) {
    Table<?> table = command != null && command.isShow() ? start(runner).table() : null;
    if (table != null) {
      table.describe(out, formats);
    }
    return table != null;
  }

  /** Says how many more rows are wanted; all of them unless it is positive. */
  void want(int rows) {
    suspendAt = rows > 0 ? (long) sent + rows : Long.MAX_VALUE;
  }

  /** Writes some of the answer of a command that is done, and says whether that was the last. */
  boolean writeSlice(ByteBuf out) {
    Outcome answer = requireNonNull(outcome);
    Table<?> table = answer.table();
    for (int count = 0; table != null && sent < table.size(); count++) {
      if (sent == suspendAt) {
        BackendMessage.empty(out, BackendMessage.PORTAL_SUSPENDED);
        return true;
      }
      if (count == SLICE_ROWS) {
        return false;
      }
      table.writeRow(out, sent++, formats);
    }
    answer.done().join().ifPresent(notice -> notice.writeAsNotice(out));
    BackendMessage.commandComplete(out, Wire.fromText(answer.tag()));
    return true;
  }
}
