package dev.havuz.server.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Function;

/** A log file, a pipe or a terminal. */
final class StreamTarget implements LogTarget {
  private final OutputStream stream;
  private final boolean owned;
  private final Function<LogLine, String> layout;
  private boolean maybeMidLine;

  /** Closes the stream at the end only if it is {@code owned}. */
  StreamTarget(OutputStream stream, boolean owned, Function<LogLine, String> layout) {
    this.layout = layout;
    this.stream = stream;
    this.owned = owned;
  }

  @Override
  public void write(List<LogLine> lines) throws IOException {
    // A disk that has filled up may have taken half a line.
    StringBuilder text = new StringBuilder(maybeMidLine ? "\n" : "");
    lines.forEach(line -> text.append(layout.apply(line)));
    maybeMidLine = true;
    stream.write(text.toString().getBytes(UTF_8));
    maybeMidLine = false;
  }

  @Override
  public void close() throws IOException {
    if (owned) {
      stream.close();
    }
  }
}
