package dev.havuz.compat;

/** A row of the table, and the output that explains it if it is a failure. */
record Result(String name, String version, boolean failed, String summary, String output) {
  static final String NO_VERSION = "-";
  static final String HEADER = "| Client | Version | Result |\n| --- | --- | --- |\n";

  String row() {
    return "| %s | %s | %s |\n".formatted(name, version, failed ? "FAILED: " + summary : summary);
  }
}
