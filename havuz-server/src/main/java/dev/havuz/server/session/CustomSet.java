package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.havuz.pgwire.Wire;
import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.pgwire.sql.Token;
import dev.havuz.server.backend.Assignment;
import dev.havuz.server.catalog.Footprint;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A statement that does nothing but give a custom setting a plain value, which is how applications
 * name their tenant. Once the server has accepted the name it accepts any value, so Havuz can
 * answer.
 *
 * @param column of the result of {@code set_config}; null for a SET
 */
record CustomSet(Assignment assignment, boolean local, @Nullable String column) {
  /** A number that the server keeps just as it is written. */
  private static final Pattern PLAIN_NUMBER = Pattern.compile("0|[1-9][0-9]{0,8}");

  /** What reads the same in every encoding. */
  private static final Pattern PLAIN_TEXT = Pattern.compile("[ -~]{0,1024}");

  /** Reads {@code SET name = literal}, or a SELECT of one {@code set_config}; else returns null. */
  static @Nullable CustomSet of(String sql, List<@Nullable String> parameters) {
    Reader reader = new Reader(new SqlLexer(sql.getBytes(ISO_8859_1), true), parameters);
    CustomSet found = reader.statement();
    return found != null && reader.isAtEnd() && Footprint.isCustom(found.assignment.name())
        ? found
        : null;
  }

  private static final class Reader {
    private final SqlLexer lexer;
    private final List<@Nullable String> parameters;
    private int parametersUsed;

    Reader(SqlLexer lexer, List<@Nullable String> parameters) {
      this.lexer = lexer;
      this.parameters = parameters;
    }

    @Nullable CustomSet statement() {
      lexer.next();
      return lexer.skip("set") ? set() : lexer.skip("select") ? call() : null;
    }

    boolean isAtEnd() {
      skip(Token.SEMICOLON);
      return lexer.token() == Token.END && parametersUsed == parameters.size();
    }

    private @Nullable CustomSet set() {
      boolean scoped = lexer.peek() != Token.DOT;
      boolean local = scoped && lexer.skip("local");
      if (scoped && !local) {
        lexer.skip("session");
      }
      StringJoiner name = new StringJoiner(".");
      do {
        if (!lexer.token().isIdentifier()) {
          return null;
        }
        name.add(lexer.identifier());
        lexer.next();
      } while (skip(Token.DOT));
      if (!lexer.skip("=") && !lexer.skip("to")) {
        return null;
      }
      boolean number =
          lexer.token() == Token.NUMBER && PLAIN_NUMBER.matcher(lexer.text()).matches();
      String value = number ? lexer.text() : string();
      lexer.next();
      return of(name.toString(), value, local, null);
    }

    private @Nullable CustomSet call() {
      if ((lexer.skip("pg_catalog") && !skip(Token.DOT))
          || !lexer.skip("set_config")
          || !skip(Token.OPEN)) {
        return null;
      }
      String name = argument();
      String value = argument();
      boolean local = lexer.skip("true");
      if ((!local && !lexer.skip("false")) || !skip(Token.CLOSE)) {
        return null;
      }
      String column = "set_config";
      if (lexer.skip("as") && lexer.token().isIdentifier()) {
        column = lexer.identifier();
        lexer.next();
      }
      return of(name, value, local, column);
    }

    /** Reads a string or the next parameter, and the comma after it. */
    private @Nullable String argument() {
      boolean bound =
          parametersUsed < parameters.size()
              && lexer.token() == Token.PARAMETER
              && lexer.text().equals("$" + (parametersUsed + 1));
      String value = bound ? parameters.get(parametersUsed++) : string();
      lexer.next();
      boolean text = !skip(Token.CAST) || lexer.skip("text") || lexer.skip("varchar");
      return text && skip(Token.COMMA) ? value : null;
    }

    private @Nullable String string() {
      return lexer.token() == Token.STRING ? lexer.stringValue() : null;
    }

    private boolean skip(Token token) {
      boolean found = lexer.token() == token;
      if (found) {
        lexer.next();
      }
      return found;
    }

    private static @Nullable CustomSet of(
        @Nullable String name, @Nullable String value, boolean local, @Nullable String column) {
      return name != null && value != null && PLAIN_TEXT.matcher(value).matches()
          ? new CustomSet(new Assignment(Wire.lowerAscii(name), value), local, column)
          : null;
    }
  }
}
