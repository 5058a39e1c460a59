package dev.havuz.jdbc;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the words in SQL say of what it leaves. They only ever make a reset more thorough. */
final class PostgresWords {
  private static final Word DBLINK = Word.of("dblink_connect");
  private static final Word PREPARE = Word.of("prepare\\b");

  private static final List<Word> EVIDENT =
      Stream.of(
              // Others may be waiting for these to end.
              "advisory_lock",
              "listen\\b",
              "temp(orary)?\\b",
              // These could make a deferred reset fail.
              "_timeout\\s*(=|to\\b|')",
              "deallocate\\b",
              "discard\\b",
              // The driver must see the path change back, to prepare its statements again.
              "search_path",
              "schema\\s*'")
          .map(Word::of)
          .toList();

  /** A pattern, and its first letters, which are far cheaper to look for. */
  private record Word(String start, Pattern whole) {
    static Word of(String pattern) {
      return new Word(pattern.split("[\\\\(]", -1)[0], Pattern.compile(pattern));
    }

    boolean isIn(String text) {
      for (int at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
        if (whole.matcher(text).region(at, text.length()).lookingAt()) {
          return true;
        }
      }
      return false;
    }
  }

  private PostgresWords() {}

  static Residue residueOf(String sql) {
    String text = sql.toLowerCase(Locale.ROOT);
    if (DBLINK.isIn(text)) {
      return Residue.PERMANENT;
    }
    if (PREPARE.isIn(text)) {
      return Residue.STATEMENTS;
    }
    for (Word word : EVIDENT) {
      if (word.isIn(text)) {
        return Residue.EVIDENT;
      }
    }
    return Residue.SESSION;
  }
}
