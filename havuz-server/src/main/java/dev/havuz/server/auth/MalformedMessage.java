package dev.havuz.server.auth;

/** The peer broke the protocol. The text never repeats what it sent, which may be a password. */
final class MalformedMessage extends Exception {
  MalformedMessage(String problem) {
    super(problem, null, false, false);
  }
}
