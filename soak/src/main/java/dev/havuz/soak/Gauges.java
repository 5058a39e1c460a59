package dev.havuz.soak;

import dev.havuz.testkit.Command;
import dev.havuz.testkit.process.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The memory and descriptors of Havuz over time. The first half of a run is its warm-up. */
final class Gauges {
  /** The compiler still adds code long after the start. */
  private static final long RESIDENT_SLACK_KIBIBYTES = 12 * 1024;

  private static final long LIVE_SLACK_KIBIBYTES = 1024;

  /** Clients and backends come and go. */
  private static final long DESCRIPTOR_SLACK = 10;

  record Sample(long residentKibibytes, long descriptors, Optional<Long> liveKibibytes) {}

  private final Child process;
  private final List<Sample> samples = new ArrayList<>();

  Gauges(Child process) {
    this.process = process;
  }

  Sample sample(boolean weighHeap) throws IOException {
    Sample sample =
        new Sample(
            process.residentKibibytes(),
            process.openDescriptors(),
            weighHeap ? Optional.of(liveKibibytes()) : Optional.empty());
    samples.add(sample);
    return sample;
  }

  List<String> growth() {
    return growth(samples);
  }

  /** Compares the last quarter with the second, and the last weighing with the first. */
  static List<String> growth(List<Sample> samples) {
    List<Long> live = samples.stream().flatMap(sample -> sample.liveKibibytes().stream()).toList();
    if (live.size() < 2) {
      return List.of();
    }
    int quarter = samples.size() / 4;
    List<Sample> early = samples.subList(quarter, 2 * quarter);
    List<Sample> late = samples.subList(3 * quarter, samples.size());
    return Stream.of(
            rise(
                "resident KiB",
                median(early, Sample::residentKibibytes),
                median(late, Sample::residentKibibytes),
                RESIDENT_SLACK_KIBIBYTES),
            rise(
                "descriptors",
                median(early, Sample::descriptors),
                median(late, Sample::descriptors),
                DESCRIPTOR_SLACK),
            rise("live heap KiB", live.get(0), live.get(live.size() - 1), LIVE_SLACK_KIBIBYTES))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<String> rise(String gauge, long from, long to, long slack) {
    return to - from > slack
        ? Optional.of("%s grew from %s to %s".formatted(gauge, from, to))
        : Optional.empty();
  }

  private static long median(List<Sample> samples, ToLongFunction<Sample> gauge) {
    return samples.stream().mapToLong(gauge).sorted().toArray()[samples.size() / 2];
  }

  private long liveKibibytes() {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    String histogram =
        Command.run(List.of(jcmd, Long.toString(process.handle().pid()), "GC.class_histogram"));
    return Long.parseLong(histogram.replaceFirst("(?s).*\nTotal\\s+\\d+\\s+(\\d+).*", "$1")) / 1024;
  }
}
