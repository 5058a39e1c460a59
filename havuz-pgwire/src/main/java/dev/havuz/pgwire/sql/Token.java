package dev.havuz.pgwire.sql;

/** The kinds of token. */
public enum Token {
  /** A keyword, or an identifier without quotes. */
  WORD,
  QUOTED_IDENTIFIER,
  /** A string constant in any of its spellings but {@code U&'...'}. */
  STRING,
  NUMBER,
  /** {@code $1}. */
  PARAMETER,
  OPERATOR,
  OPEN,
  CLOSE,
  COMMA,
  DOT,
  SEMICOLON,
  /** {@code ::}. */
  CAST,
  /** A bracket, a colon, or a byte that means nothing in SQL. */
  OTHER,
  /** Something that is never closed, or that holds Unicode escapes. */
  UNREADABLE,
  END;

  public boolean isIdentifier() {
    return this == WORD || this == QUOTED_IDENTIFIER;
  }
}
