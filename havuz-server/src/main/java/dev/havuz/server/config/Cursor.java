package dev.havuz.server.config;

import java.util.function.IntPredicate;

/** Takes the pieces of a line from left to right. */
final class Cursor {
  private final String text;
  private int position;

  Cursor(String text) {
    this.text = text;
  }

  boolean atEnd() {
    return position == text.length();
  }

  boolean at(char expected) {
    return !atEnd() && text.charAt(position) == expected;
  }

  /** Moves past the character, if it is next. */
  boolean skip(char expected) {
    boolean found = at(expected);
    if (found) {
      position++;
    }
    return found;
  }

  /** Returns whether there were any. */
  boolean skipBlanks() {
    return !takeWhile(Character::isWhitespace).isEmpty();
  }

  String takeWhile(IntPredicate wanted) {
    int start = position;
    while (!atEnd() && wanted.test(text.charAt(position))) {
      position++;
    }
    return text.substring(start, position);
  }

  /** Takes the quoted text that starts here. Inside it, a doubled quote stands for one. */
  String takeQuoted() throws InvalidValue {
    char quote = text.charAt(position++);
    StringBuilder content = new StringBuilder();
    while (true) {
      content.append(takeWhile(c -> c != quote));
      if (!skip(quote)) {
        throw new InvalidValue(
            "a closing " + quote + " is missing; write one inside quotes as " + quote + quote);
      }
      if (!skip(quote)) {
        return content.toString();
      }
      content.append(quote);
    }
  }

  String rest() {
    return text.substring(position);
  }
}
