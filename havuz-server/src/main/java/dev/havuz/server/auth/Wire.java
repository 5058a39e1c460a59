package dev.havuz.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Base64;

/** The encodings inside authentication messages. */
final class Wire {
  private Wire() {}

  static byte[] utf8(String text) {
    return text.getBytes(UTF_8);
  }

  static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }

  static byte[] cstring(String text) {
    return utf8(text + '\0');
  }

  /** The content of a PasswordMessage: one string that fills the body. */
  static byte[] password(byte[] body) throws MalformedMessage {
    int end = terminator(body);
    if (end != body.length - 1) {
      throw new MalformedMessage("invalid password packet size");
    }
    return Arrays.copyOf(body, end);
  }

  /** Where the string that opens the body ends. */
  static int terminator(byte[] body) throws MalformedMessage {
    for (int i = 0; i < body.length; i++) {
      if (body[i] == 0) {
        return i;
      }
    }
    throw new MalformedMessage("invalid string in message");
  }

  static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  static byte[] base64(String text) throws MalformedMessage {
    try {
      return Base64.getDecoder().decode(text);
    } catch (IllegalArgumentException e) {
      throw ScramMessages.malformed("invalid base64");
    }
  }
}
