package dev.havuz.server.config;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a file and those that it includes into one list of entries. Knows no keys. */
final class IniReader {
  /** Also ends a cycle that runs through links. */
  private static final int MAX_DEPTH = 10;

  private static final Pattern HEADER = Pattern.compile("\\[\\s*([\\w ]*?)\\s*]\\s*([;#].*)?");
  private static final Pattern INCLUDE = Pattern.compile("(?i)%include(?:\\s+(.*))?");
  private static final Pattern COMMENT = Pattern.compile("(^|\\s)[;#]");
  private static final String COMMENT_HINT =
      "a ; or # after a value is part of the value, so give a comment its own line";

  /** A {@code key = value} line. The key keeps its case. */
  record Entry(Section section, String key, String value, Line line) {
    boolean seemsToEndInComment() {
      return COMMENT.matcher(value).find();
    }

    String commentWarning() {
      return line.origin() + ": " + key + ": " + COMMENT_HINT;
    }

    ConfigException error(String problem) {
      return line.error(withCommentHint(problem, value));
    }

    @Override
    public String toString() {
      return line.origin();
    }
  }

  private final List<Entry> entries = new ArrayList<>();
  private final Deque<Path> open = new ArrayDeque<>();

  /** Runs on into an included file, and back out of it. */
  private @Nullable Section section;

  private IniReader() {}

  static List<Entry> read(Path file) throws ConfigException {
    IniReader reader = new IniReader();
    try {
      reader.readFile(file);
    } catch (InvalidValue e) {
      throw new ConfigException(e.problem());
    }
    return reader.entries;
  }

  static String withCommentHint(String problem, String value) {
    return COMMENT.matcher(value).find() ? problem + " (" + COMMENT_HINT + ")" : problem;
  }

  private void readFile(Path file) throws InvalidValue, ConfigException {
    Path identity = file.toAbsolutePath().normalize();
    if (open.contains(identity)) {
      throw new InvalidValue(file + " includes itself; remove this %include");
    }
    if (open.size() > MAX_DEPTH) {
      throw new InvalidValue("%include is nested more than " + MAX_DEPTH + " deep; flatten it");
    }
    open.push(identity);
    for (Line line : Line.readAll(file)) {
      try {
        readLine(line);
      } catch (InvalidValue e) {
        throw line.error(e.problem());
      }
    }
    open.pop();
  }

  private void readLine(Line line) throws InvalidValue, ConfigException {
    Matcher include = INCLUDE.matcher(line.text());
    if (include.matches()) {
      include(include.group(1) == null ? "" : include.group(1));
    } else if (line.text().startsWith("[")) {
      Matcher header = HEADER.matcher(line.text());
      if (!header.matches()) {
        throw new InvalidValue("expected a section header alone on its line, like [databases]");
      }
      section = Section.named(header.group(1));
    } else {
      entries.add(entry(line));
    }
  }

  private void include(String name) throws InvalidValue, ConfigException {
    Path file =
        ValueTypes.PATH
            .parse(name)
            .value()
            .orElseThrow(() -> new InvalidValue("%include needs a file name"));
    try {
      readFile(file);
    } catch (InvalidValue e) {
      throw new InvalidValue(withCommentHint(e.problem(), name));
    }
  }

  private Entry entry(Line line) throws InvalidValue {
    Cursor cursor = new Cursor(line.text());
    String key =
        cursor.at('"') || cursor.at('\'')
            ? cursor.takeQuoted()
            : cursor.takeWhile(c -> Character.isLetterOrDigit(c) || "_.-*".indexOf(c) >= 0);
    cursor.skipBlanks();
    if (key.isEmpty() || !cursor.skip('=')) {
      throw new InvalidValue(
          "expected name = value; put a name with spaces or punctuation in double quotes");
    }
    if (section == null) {
      throw new InvalidValue("this line is in no section; put [pgbouncer] or [databases] above it");
    }
    return new Entry(section, key, cursor.rest().strip(), line);
  }
}
