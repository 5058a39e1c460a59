package dev.havuz.server.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A word of an HBA or ident file.
 *
 * @param quoted whether it begins with a quote, which makes a keyword an ordinary name
 */
record Word(String text, boolean quoted) {
  /** Splits a line at blanks into fields, and each field at commas. A # starts a comment. */
  static List<List<Word>> fields(String line) throws InvalidValue {
    List<List<Word>> fields = new ArrayList<>();
    Cursor cursor = new Cursor(line);
    boolean afterComma = false;
    for (cursor.skipBlanks(); !cursor.atEnd() && !cursor.at('#'); cursor.skipBlanks()) {
      if (cursor.skip(',')) {
        afterComma = true;
        continue;
      }
      if (!afterComma || fields.isEmpty()) {
        fields.add(new ArrayList<>());
      }
      fields.get(fields.size() - 1).add(take(cursor));
      afterComma = false;
    }
    return fields;
  }

  /** The lines of a file, of which one that ends in a backslash goes on in the next. */
  static List<Line> lines(Path file) throws InvalidValue, ConfigException {
    List<Line> joined = new ArrayList<>();
    for (Line line : Line.readAll(file)) {
      Line last = joined.isEmpty() ? null : joined.get(joined.size() - 1);
      if (last != null && last.text().matches("([^#\"]|\"[^\"]*+\")*+(?<=\\\\)")) {
        String start = last.text().substring(0, last.text().length() - 1);
        joined.set(joined.size() - 1, new Line(last.origin(), start + " " + line.text()));
      } else {
        joined.add(line);
      }
    }
    return joined;
  }

  static Word only(List<Word> field, String what) throws InvalidValue {
    if (field.size() > 1) {
      throw new InvalidValue("expected one " + what + ", not a list");
    }
    return field.get(0);
  }

  /** Reads fields of the form {@code name=value}. */
  static Map<String, String> options(List<List<Word>> fields) throws InvalidValue {
    Map<String, String> options = new LinkedHashMap<>();
    for (Word word : fields.stream().flatMap(List::stream).toList()) {
      String[] parts = word.text.split("=", 2);
      if (parts.length < 2) {
        throw new InvalidValue(
            "expected options as name=value; a value with a blank or a comma needs double quotes");
      }
      options.put(parts[0], parts[1]);
    }
    return options;
  }

  boolean is(String keyword) {
    return !quoted && text.equals(keyword);
  }

  /** Refuses what PostgreSQL reads as a pattern or a group. As a name it would match nobody. */
  Word requireName() throws InvalidValue {
    if (text.startsWith("/")) {
      throw new InvalidValue("regular expressions do not work here; list the names");
    }
    if (is("samerole") || is("samegroup") || (!quoted && text.startsWith("+"))) {
      throw new InvalidValue(text + ": Havuz does not know the members of roles; list the names");
    }
    return this;
  }

  private static Word take(Cursor cursor) throws InvalidValue {
    boolean quoted = cursor.at('"');
    StringBuilder text = new StringBuilder();
    while (true) {
      text.append(cursor.takeWhile(c -> !Character.isWhitespace(c) && ",#\"".indexOf(c) < 0));
      if (!cursor.at('"')) {
        break;
      }
      text.append(cursor.takeQuoted());
    }
    return new Word(text.toString(), quoted);
  }
}
