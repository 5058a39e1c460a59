package dev.havuz.server.net;

import java.util.regex.Pattern;

/** Words for what went wrong with a socket, the same on every transport. */
public final class SocketFaults {
  /** Netty's native transports put this before the system's own words. */
  private static final Pattern NATIVE_CALL =
      Pattern.compile("^\\w+\\(\\.\\.\\) failed(?: with error\\(-?\\d+\\))?: ");

  private SocketFaults() {}

  public static String describe(Throwable fault) {
    String message = fault.getMessage();
    return message == null ? fault.toString() : NATIVE_CALL.matcher(message).replaceFirst("");
  }
}
