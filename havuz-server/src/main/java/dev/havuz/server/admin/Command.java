package dev.havuz.server.admin;

import dev.havuz.pgwire.Wire;
import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.pgwire.sql.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One statement for the console.
 *
 * @param verb in lower case
 * @param arguments without their quotes, and in the case in which they were written
 */
record Command(String verb, List<String> arguments, String text) {
  /** Reads statements that are separated by semicolons, leaving out the empty ones. */
  static List<Command> parse(byte[] sql) {
    List<Command> commands = new ArrayList<>();
    SqlLexer lexer = new SqlLexer(sql, true);
    while (lexer.next() != Token.END) {
      int start = lexer.start();
      int end = start;
      List<String> words = new ArrayList<>();
      while (!isAtEnd(lexer)) {
        end = readWord(lexer, words);
      }
      if (!words.isEmpty()) {
        commands.add(
            new Command(
                Wire.lowerAscii(words.get(0)),
                words.subList(1, words.size()),
                Wire.toText(lexer.text(start, end))));
      }
    }
    return commands;
  }

  /** Whether it only looks, and so can be described without being run. */
  boolean isShow() {
    return verb.equals("show") || verb.equals("select");
  }

  /** The one argument, if there is one. */
  @Nullable String argument() {
    if (arguments.size() > 1) {
      throw invalid();
    }
    return arguments.isEmpty() ? null : arguments.get(0);
  }

  /** The one argument in lower case, or nothing. */
  String keyword() {
    return Wire.lowerAscii(Objects.requireNonNullElse(argument(), ""));
  }

  CommandError invalid() {
    return new CommandError("invalid command '" + text + "', use SHOW HELP;");
  }

  /** Tokens that touch make one word, as in {@code my-db}. Returns where the word ends. */
  private static int readWord(SqlLexer lexer, List<String> words) {
    int start = lexer.start();
    int end = lexer.end();
    String whole = standalone(lexer);
    lexer.next();
    while (whole == null && !isAtEnd(lexer) && lexer.start() == end && standalone(lexer) == null) {
      end = lexer.end();
      lexer.next();
    }
    words.add(Wire.toText(whole == null ? lexer.text(start, end) : whole));
    return end;
  }

  private static @Nullable String standalone(SqlLexer lexer) {
    return switch (lexer.token()) {
      case QUOTED_IDENTIFIER -> lexer.identifier();
      case STRING -> lexer.stringValue();
      case UNREADABLE ->
          throw new CommandError("bad arguments: a quote or a comment is not closed");
      default -> lexer.text().equals("=") ? "=" : null;
    };
  }

  private static boolean isAtEnd(SqlLexer lexer) {
    return lexer.token() == Token.SEMICOLON || lexer.token() == Token.END;
  }
}
