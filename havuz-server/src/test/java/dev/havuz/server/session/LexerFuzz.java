package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.havuz.pgwire.sql.SqlLexer;
import dev.havuz.pgwire.sql.SqlText;
import dev.havuz.pgwire.sql.Token;
import dev.havuz.server.fuzz.FuzzTarget;
import java.util.Arrays;
import java.util.List;

/** The lexer, the quoting that it must undo, and the reader of a tenant's SET. */
public final class LexerFuzz implements FuzzTarget {
  @Override
  public List<String> seeds() {
    return List.of(
        "SELECT E'a\\'\\u0041\\101', 'b'\n'c', $q$ d $q$, U&'\\0041' UESCAPE '!', \"e\"\"\", 1.5e-3, x'1f' /* /* */ */ -- f",
        "SET LOCAL app.tenant = '7'",
        "SELECT pg_catalog.set_config('app.tenant', $1::text, true) AS t;");
  }

  @Override
  public void test(byte[] input) {
    lex(input, true);
    lex(input, false);
    String text = new String(input, ISO_8859_1);
    CustomSet.of(text, Arrays.asList("7", null));
    if (text.indexOf('\0') < 0) {
      staysOneToken(SqlText.literal(text), Token.STRING);
      staysOneToken(SqlText.identifier("a" + text), Token.QUOTED_IDENTIFIER);
    }
  }

  private static void lex(byte[] input, boolean standardStrings) {
    SqlLexer lexer = new SqlLexer(input, standardStrings);
    int end = 0;
    for (Token coming = lexer.peek(); coming != Token.END; coming = lexer.peek()) {
      FuzzTarget.check(lexer.next() == coming, "a peek shows the next token");
      FuzzTarget.check(
          end <= lexer.start() && lexer.start() < lexer.end() && lexer.end() <= input.length,
          "tokens follow each other");
      end = lexer.end();
      if (coming.isIdentifier()) {
        lexer.identifier();
      } else if (coming == Token.STRING) {
        lexer.stringValue();
      }
    }
  }

  private static void staysOneToken(String quoted, Token kind) {
    for (boolean standardStrings : List.of(true, false)) {
      SqlLexer lexer = new SqlLexer(quoted.getBytes(ISO_8859_1), standardStrings);
      FuzzTarget.check(lexer.next() == kind && lexer.next() == Token.END, "quoted text stays text");
    }
  }
}
