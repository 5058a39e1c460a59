package dev.havuz.server.resource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the highest file descriptors from clients, so that server connections, cancel requests and
 * reloads always find one. The system hands out the lowest that is free, so a new socket's number
 * says how many are taken.
 *
 * @param limit of open files
 */
public record Descriptors(int limit) {
  private static final Pattern OPEN_FILES = Pattern.compile("Max open files +(\\d{1,9}) ");

  /** For the console and for cancel requests, which come in like any client. */
  private static final int VISITORS = 16;

  /** Knows of no limit where the system has no {@code /proc}. */
  public static Descriptors ofProcess() {
    try {
      Matcher found = OPEN_FILES.matcher(Files.readString(Path.of("/proc/self/limits")));
      return new Descriptors(found.find() ? Integer.parseInt(found.group(1)) : Integer.MAX_VALUE);
    } catch (IOException e) {
      return new Descriptors(Integer.MAX_VALUE);
    }
  }

  /** A connection whose descriptor is not below this is closed unread. */
  public int forConnections() {
    return limit - Math.min(limit / 8, 1024);
  }

  /** A connection whose descriptor is not below this cannot log in to a database. */
  public int forClients() {
    return forConnections() - VISITORS;
  }
}
