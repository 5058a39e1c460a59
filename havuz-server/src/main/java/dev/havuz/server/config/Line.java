package dev.havuz.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A line of a configuration file that is neither blank nor a comment.
 *
 * @param origin file and line number
 * @param text without the blanks around it
 */
record Line(String origin, String text) {
  private static final String NO_BREAK_SPACE = "\u00A0";
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  /** Reads UTF-8. Comments may be in any encoding, since they are dropped. */
  static List<Line> readAll(Path file) throws InvalidValue, ConfigException {
    String content;
    try {
      content = new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new InvalidValue(FileFaults.describe(file, e));
    }
    List<String> texts =
        content.substring(content.startsWith(BYTE_ORDER_MARK) ? 1 : 0).lines().toList();
    List<Line> lines = new ArrayList<>();
    for (int i = 0; i < texts.size(); i++) {
      Line line = new Line(file + ":" + (i + 1), texts.get(i).strip());
      if (line.text.isEmpty() || line.text.startsWith(";") || line.text.startsWith("#")) {
        continue;
      }
      if (!Text.isClean(line.text)) {
        throw line.error("this line is not UTF-8 text; save the file as UTF-8");
      }
      lines.add(line);
    }
    return lines;
  }

  ConfigException error(String problem) {
    // It comes along with text pasted from a web page, and cannot be seen.
    String hint =
        text.contains(NO_BREAK_SPACE) ? " (the line has a no-break space; retype it)" : "";
    return new ConfigException(origin + ": " + problem + hint);
  }

  /** Leaves out the text, which may hold a password. */
  @Override
  public String toString() {
    return origin;
  }
}
