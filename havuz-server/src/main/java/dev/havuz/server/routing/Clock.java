package dev.havuz.server.routing;

/** Nanoseconds that are always above zero, so that zero can stand for "never". */
final class Clock {
  private static final long ORIGIN = System.nanoTime() - 1;

  private Clock() {}

  static long now() {
    return System.nanoTime() - ORIGIN;
  }
}
