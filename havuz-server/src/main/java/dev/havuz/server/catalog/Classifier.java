package dev.havuz.server.catalog;

import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.pgwire.sql.Token;
import dev.havuz.server.backend.Residue;
import dev.havuz.server.catalog.Verdict.Command;
import dev.havuz.server.catalog.Verdict.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds the verdict on SQL text from its tokens. All but a plain read gets the full scrub. */
public final class Classifier {
  /** Words that a parenthesis follows without making a call, and functions that change nothing. */
  private static final Set<String> HARMLESS =
      Set.of(
          "select",
          "from",
          "join",
          "on",
          "using",
          "where",
          "and",
          "or",
          "not",
          "in",
          "any",
          "all",
          "exists",
          "as",
          "by",
          "values",
          "over",
          "filter",
          "when",
          "then",
          "else",
          "union",
          "cast",
          "coalesce",
          "count",
          "sum",
          "min",
          "max",
          "avg",
          "lower",
          "upper",
          "repeat",
          "now");

  private static final Pattern CLOCK = Pattern.compile("(?i)\\b(now|today|tomorrow|yesterday)\\b");

  private final SqlLexer lexer;
  private final List<Command> commands = new ArrayList<>();
  private Residue residue = Residue.SETTINGS;
  private boolean changesSettings;
  private boolean deallocates;
  private boolean readsClock;
  private boolean endsTransaction;
  private boolean unreadable;

  private Classifier(SqlLexer lexer) {
    this.lexer = lexer;
  }

  public static Verdict classify(byte[] sql, boolean standardConformingStrings) {
    return new Classifier(new SqlLexer(sql, standardConformingStrings)).run();
  }

  private Verdict run() {
    while (lexer.next() != Token.END) {
      statement();
    }
    return unreadable
        ? Verdict.UNKNOWN
        : new Verdict(residue, changesSettings, deallocates, commands, readsClock, endsTransaction);
  }

  private void statement() {
    String verb = lexer.token() == Token.WORD ? lexer.identifier() : "";
    switch (verb) {
      case "", "select", "with", "values", "table", "show" -> {}
      case "begin", "start", "savepoint", "release" -> {}
      case "commit", "end", "rollback", "abort" -> endsTransaction = true;
      case "set", "reset", "do", "call" -> {
        residue = Residue.PLANS;
        changesSettings = true;
      }
      case "discard" -> {
        changesSettings = true;
        deallocates = true;
      }
      case "prepare", "deallocate" -> {
        deallocates = true;
        lexer.next();
        if (lexer.is("prepare") && lexer.peek().isIdentifier()) {
          lexer.next();
        }
        if (!lexer.is("all") && lexer.peek() != Token.STRING) {
          command(verb.equals("prepare") ? Kind.PREPARE : Kind.DEALLOCATE);
        }
      }
      default -> residue = residue.and(Residue.OBJECTS);
    }
    while (lexer.token() != Token.SEMICOLON && lexer.token() != Token.END) {
      token();
      lexer.next();
    }
  }

  private void token() {
    if (lexer.token() == Token.UNREADABLE) {
      unreadable = true;
    } else if (lexer.token() == Token.STRING) {
      readsClock |= CLOCK.matcher(lexer.text()).find();
    } else if (lexer.is("execute") && lexer.peek().isIdentifier()) {
      lexer.next();
      command(Kind.EXECUTE);
      residue = Residue.PLANS;
      changesSettings = true;
    } else if (lexer.is("into") || lexer.is("update") || lexer.is("delete")) {
      residue = residue.and(Residue.OBJECTS);
    } else if (lexer.token().isIdentifier()
        && lexer.peek() == Token.OPEN
        && !HARMLESS.contains(lexer.identifier())) {
      residue = residue.and(lexer.is("set_config") ? Residue.PLANS : Residue.OBJECTS);
      changesSettings |= lexer.is("set_config");
    }
  }

  private void command(Kind kind) {
    if (lexer.token().isIdentifier()) {
      commands.add(new Command(kind, lexer.identifier()));
    }
  }
}
