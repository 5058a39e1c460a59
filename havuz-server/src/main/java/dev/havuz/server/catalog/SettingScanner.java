package dev.havuz.server.catalog;

import dev.havuz.pgwire.Wire;
import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.pgwire.sql.Token;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the ways in which SQL changes a setting: SET, RESET and {@code set_config}. */
final class SettingScanner {
  private static final List<String> CHARACTERISTICS =
      List.of(
          "default_transaction_isolation",
          "default_transaction_read_only",
          "default_transaction_deferrable");

  private SettingScanner() {}

  /**
   * What a SET or a RESET is about.
   *
   * @param setting null for all
   */
  record Target(@Nullable String setting, boolean local) {}

  /**
   * Reads from the token after SET.
   *
   * @return what it puts back to the default, if it does
   */
  static @Nullable Target set(SqlLexer lexer, Scan scan) {
    boolean local = !isName(lexer) && lexer.skip("local");
    while (!isName(lexer) && lexer.skip("session")) {
      // Both the scope and the start of SESSION AUTHORIZATION, which the next word tells apart.
    }
    if (!isName(lexer) && (lexer.is("transaction") || lexer.is("constraints"))) {
      scan.form =
          lexer.skip("transaction") && !lexer.is("snapshot")
              ? Scan.Form.SET_TRANSACTION
              : scan.form;
      return null;
    }
    if (!isName(lexer) && lexer.is("characteristics")) {
      CHARACTERISTICS.forEach(name -> scan.footprint.sets(name, local));
      return null;
    }
    String name = settingName(lexer);
    boolean assigned = lexer.skip("=") || lexer.skip("to");
    if (!assigned && lexer.token() == Token.END && name != null && Footprint.isCustom(name)) {
      // A string to which the rest of the name may be appended.
      name = null;
    }
    boolean toDefault =
        lexer.is("default") || (!assigned && (lexer.is("local") || isLast(lexer.token())));
    record(scan.footprint, name, local, toDefault);
    if (name != null
        && Footprint.isCustom(name)
        && assigned
        && isLiteral(lexer)
        && isLast(lexer.peek())) {
      scan.form = Scan.Form.SET_CUSTOM;
    }
    return toDefault && name != null ? new Target(name, local) : null;
  }

  /** Reads from the token after RESET. */
  static @Nullable Target reset(SqlLexer lexer, Footprint footprint) {
    if (lexer.is("all")) {
      footprint.add(Effect.RESETS_ALL);
      return new Target(null, false);
    }
    if (!isName(lexer)) {
      lexer.skip("session");
    }
    String name = settingName(lexer);
    record(footprint, name, false, true);
    return name == null ? null : new Target(name, false);
  }

  /** Reads the arguments of a {@code set_config}, from its name, on a lexer of its own. */
  static void setConfig(SqlLexer lexer, Scan scan, boolean hasBinds) {
    lexer.next();
    lexer.next();
    int parameter = hasBinds ? parameterIndex(lexer) : -1;
    String name = constantArgument(lexer);
    boolean alone = endsArgument(lexer);
    skipArgument(lexer);
    boolean toDefault = lexer.is("null");
    skipArgument(lexer);
    boolean local = lexer.skip("true") && lexer.token() == Token.CLOSE;
    if (parameter >= 0 && alone) {
      scan.footprint.add(Effect.ACTS);
      scan.boundSettings.add(new Scan.BoundSetting(parameter, local));
    } else {
      record(scan.footprint, name == null ? null : Wire.lowerAscii(name), local, toDefault);
    }
  }

  /** Reads one token with its casts, and returns it if it is a string and the whole argument. */
  static @Nullable String constantArgument(SqlLexer lexer) {
    String value = lexer.token() == Token.STRING ? lexer.stringValue() : null;
    while (lexer.next() == Token.CAST) {
      lexer.next();
    }
    return endsArgument(lexer) ? value : null;
  }

  private static void record(
      Footprint footprint, @Nullable String name, boolean local, boolean toDefault) {
    for (String affected :
        "session_authorization".equals(name)
            ? List.of(name, "role")
            : Collections.singletonList(name)) {
      if (toDefault && !local) {
        footprint.resets(affected);
      } else {
        footprint.sets(affected, local);
      }
    }
  }

  /** The name of a setting in any of its spellings, or null if it is not all there. */
  private static @Nullable String settingName(SqlLexer lexer) {
    if (!lexer.token().isIdentifier()) {
      return null;
    }
    boolean plain = isName(lexer);
    StringBuilder name = new StringBuilder(Wire.lowerAscii(lexer.identifier()));
    while (lexer.next() == Token.DOT) {
      if (!lexer.next().isIdentifier()) {
        return null;
      }
      name.append('.').append(Wire.lowerAscii(lexer.identifier()));
    }
    if (lexer.is("%")) {
      // The rest of the name is filled in by format().
      return Footprint.isCustom(name.toString()) ? null : name.toString();
    }
    String spelled = plain ? "" : name.toString();
    return switch (spelled) {
      case "authorization" -> "session_authorization";
      case "schema" -> "search_path";
      case "names" -> "client_encoding";
      case "time" -> lexer.skip("zone") ? "timezone" : spelled;
      case "xml" -> lexer.skip("option") ? "xmloption" : spelled;
      default -> name.toString();
    };
  }

  /** Whether this word starts a dotted name, and so is no keyword. */
  private static boolean isName(SqlLexer lexer) {
    return lexer.peek() == Token.DOT;
  }

  private static boolean isLiteral(SqlLexer lexer) {
    return lexer.token() == Token.STRING || lexer.token() == Token.NUMBER;
  }

  private static boolean isLast(Token token) {
    return token == Token.END || token == Token.SEMICOLON;
  }

  private static boolean endsArgument(SqlLexer lexer) {
    return lexer.token() == Token.COMMA || lexer.token() == Token.CLOSE;
  }

  private static int parameterIndex(SqlLexer lexer) {
    boolean valid = lexer.token() == Token.PARAMETER && lexer.end() - lexer.start() <= 6;
    return valid ? Integer.parseInt(lexer.text().substring(1)) - 1 : -1;
  }

  /** Moves past the comma that ends this argument. It gives up on one that is very long. */
  private static void skipArgument(SqlLexer lexer) {
    int depth = 0;
    for (int budget = 256; budget > 0 && lexer.token() != Token.END; budget--) {
      Token token = lexer.token();
      depth += token == Token.OPEN ? 1 : token == Token.CLOSE ? -1 : 0;
      if (depth < 0) {
        return;
      }
      lexer.next();
      if (token == Token.COMMA && depth == 0) {
        return;
      }
    }
  }
}
