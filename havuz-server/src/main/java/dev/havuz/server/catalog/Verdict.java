package dev.havuz.server.catalog;

import dev.havuz.server.backend.Residue;
import java.util.List;

/**
 * What running some SQL may do to a session. It is a hint: settings and the role are reset between
 * clients whatever it says.
 *
 * @param changesSettings whether the settings are in doubt afterwards
 * @param deallocates whether it may drop or make prepared statements
 * @param commands those of its commands that name a prepared statement, in order
 * @param readsClock whether it has a literal such as {@code 'now'}, which analysis freezes
 * @param endsTransaction whether it may be one of the commands that a failed transaction takes
 */
public record Verdict(
    Residue residue,
    boolean changesSettings,
    boolean deallocates,
    List<Command> commands,
    boolean readsClock,
    boolean endsTransaction) {

  /** For SQL that cannot be read. */
  public static final Verdict UNKNOWN =
      new Verdict(Residue.PLANS, true, true, List.of(), true, true);

  /** A command whose tag is its kind's name, but for EXECUTE. */
  public record Command(Kind kind, String statement) {}

  /** The commands that name a prepared statement. */
  public enum Kind {
    PREPARE,
    EXECUTE,
    DEALLOCATE
  }
}
