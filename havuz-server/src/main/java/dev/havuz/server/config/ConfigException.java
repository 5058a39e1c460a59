package dev.havuz.server.config;

/** A faulty configuration. The message says where, why and what to do, and holds no password. */
public final class ConfigException extends Exception {
  ConfigException(String message) {
    super(message);
  }
}
