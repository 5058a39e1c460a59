package dev.havuz.bench;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The totals that pgbench prints at its end. */
record Summary(long transactions, double transactionsPerSecond) {
  /** Refuses a run with any failure, since pgbench exits with 0 after a deadlock, for one. */
  static Summary parse(String output) {
    // Before version 15 there is no such line, and every failure aborts its client.
    if (!figure("number of failed transactions: ", output).orElse("0").equals("0")) {
      throw refusal("transactions failed", output);
    }
    long transactions =
        figure("number of transactions actually processed: ", output)
            .map(Long::parseLong)
            .filter(count -> count > 0)
            .orElseThrow(() -> refusal("no transaction finished", output));
    double perSecond =
        figure("tps = ", output)
            .map(Double::parseDouble)
            .orElseThrow(() -> refusal("pgbench printed no throughput", output));
    return new Summary(transactions, perSecond);
  }

  private static Optional<String> figure(String label, String output) {
    Matcher matcher = Pattern.compile("(?m)^" + label + "([0-9.]+)").matcher(output);
    return matcher.find() ? Optional.of(matcher.group(1)) : Optional.empty();
  }

  private static IllegalStateException refusal(String reason, String output) {
    return new IllegalStateException(reason + ":\n" + output);
  }
}
