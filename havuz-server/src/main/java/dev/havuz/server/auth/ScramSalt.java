package dev.havuz.server.auth;

import java.util.Base64;

/** The public inputs of a SCRAM key derivation. */
public record ScramSalt(String base64, int iterations) {
  /** The most iterations that a server may demand: about a second of one core. */
  public static final int MAX_ITERATIONS = 1_000_000;

  static ScramSalt of(byte[] salt, int iterations) {
    return new ScramSalt(Wire.base64(salt), iterations);
  }

  byte[] bytes() {
    return Base64.getDecoder().decode(base64);
  }
}
