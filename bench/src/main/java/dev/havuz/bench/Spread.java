package dev.havuz.bench;

import java.util.List;
import java.util.stream.IntStream;

/** The middle and the extremes of a figure over the rounds. */
record Spread(double median, double min, double max) {
  static Spread of(List<Double> values) {
    double[] sorted = values.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    int count = sorted.length;
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    return new Spread(median, sorted[0], sorted[count - 1]);
  }

  /** Divides round by round, so that a slow spell of the machine, which hits both, cancels out. */
  static Spread ofRatios(List<Double> dividends, List<Double> divisors) {
    return of(
        IntStream.range(0, dividends.size())
            .mapToObj(round -> dividends.get(round) / divisors.get(round))
            .toList());
  }
}
