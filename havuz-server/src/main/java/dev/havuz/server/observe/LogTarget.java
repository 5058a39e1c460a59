package dev.havuz.server.observe;

import java.io.IOException;
import java.util.List;

/** Somewhere that log lines go. One thread calls it, and may be kept waiting for ever. */
public interface LogTarget {
  void write(List<LogLine> lines) throws IOException;

  default void close() throws IOException {}
}
