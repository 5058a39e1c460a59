package dev.havuz.jdbc;

import java.util.regex.Pattern;

/** The most that a borrower's SQL may have left in the server's session, from least to most. */
enum Residue {
  NONE,
  /** Settings, a role, locks, temporary objects and the like. Any function can leave them. */
  SESSION,
  /** The same, where the SQL itself shows something that should not wait for a deferred reset. */
  EVIDENT,
  /** Also statements made by SQL's PREPARE. */
  STATEMENTS,
  /** Something that only the end of the connection removes. */
  PERMANENT;

  private static final Pattern CONSTANT =
      Pattern.compile("\\s*select\\s+\\d+\\s*;?\\s*", Pattern.CASE_INSENSITIVE);
  private static final int LONGEST_CONSTANT = 24;

  /** Any name in SQL may lead to a function, so only SQL without one provably leaves nothing. */
  static Residue of(String sql) {
    return sql.length() <= LONGEST_CONSTANT && CONSTANT.matcher(sql).matches() ? NONE : SESSION;
  }

  Residue and(Residue other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
