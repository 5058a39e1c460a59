package dev.havuz.server.config;

/** A fault in a piece of text. Whoever knows its origin turns it into a {@link ConfigException}. */
final class InvalidValue extends Exception {
  private final String problem;

  InvalidValue(String problem) {
    super(problem);
    this.problem = problem;
  }

  /** The same fault, with the name of what it was found in. */
  InvalidValue in(String subject) {
    return new InvalidValue(subject + ": " + problem);
  }

  String problem() {
    return problem;
  }
}
