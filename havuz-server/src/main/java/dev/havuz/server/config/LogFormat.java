package dev.havuz.server.config;

import java.util.Locale;

/** The values of {@code log_format}. */
public enum LogFormat {
  TEXT,
  JSON;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
