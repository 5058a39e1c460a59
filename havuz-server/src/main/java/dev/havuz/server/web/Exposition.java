package dev.havuz.server.web;

import dev.havuz.server.observe.Distribution;
import dev.havuz.server.observe.Stats;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** The metrics of one scrape, on their way into Prometheus's text format. */
final class Exposition {
  private final List<MetricSnapshot> metrics = new ArrayList<>();

  void gauge(String name, String help, double value) {
    gauge(name, help, Map.of(Labels.EMPTY, value), Double::doubleValue);
  }

  <T> void gauge(String name, String help, Map<Labels, T> series, ToDoubleFunction<T> value) {
    GaugeSnapshot.Builder metric = GaugeSnapshot.builder().name(name).help(help);
    series.forEach(
        (labels, each) ->
            metric.dataPoint(
                GaugeDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value.applyAsDouble(each))
                    .build()));
    metrics.add(metric.build());
  }

  /** The name gets {@code _total}. */
  <T> void counter(String name, String help, Map<Labels, T> series, ToDoubleFunction<T> value) {
    CounterSnapshot.Builder metric = CounterSnapshot.builder().name(name).help(help);
    series.forEach(
        (labels, each) ->
            metric.dataPoint(
                CounterDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value.applyAsDouble(each))
                    .build()));
    metrics.add(metric.build());
  }

  /** The name gets {@code _info}. */
  void info(String name, String help, Labels labels) {
    metrics.add(
        InfoSnapshot.builder()
            .name(name)
            .help(help)
            .dataPoint(new InfoSnapshot.InfoDataPointSnapshot(labels))
            .build());
  }

  /** {@code unit} is how many of the counted units make one of the metric's. */
  void histogram(
      String name, String help, Map<Labels, Stats> series, Distribution of, double unit) {
    double[] bounds =
        DoubleStream.concat(
                of.bounds().mapToDouble(bound -> bound / unit),
                DoubleStream.of(Double.POSITIVE_INFINITY))
            .toArray();
    HistogramSnapshot.Builder metric = HistogramSnapshot.builder().name(name).help(help);
    series.forEach(
        (labels, stats) ->
            metric.dataPoint(
                HistogramDataPointSnapshot.builder()
                    .labels(labels)
                    .classicHistogramBuckets(ClassicHistogramBuckets.of(bounds, stats.counts(of)))
                    .sum(stats.total(of.sum()) / unit)
                    .build()));
    metrics.add(metric.build());
  }

  Page toPage() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    PrometheusTextFormatWriter writer = PrometheusTextFormatWriter.create();
    try {
      writer.write(out, new MetricSnapshots(metrics));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Page.ok(writer.getContentType(), out.toByteArray());
  }
}
