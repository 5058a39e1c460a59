package dev.havuz.server.catalog;

import static java.util.Objects.requireNonNull;

import java.lang.ref.WeakReference;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * How long each statement has held backends, over all databases. A {@link Scan} remembers its
 * entry, so counting a run needs no lookup. When the table is full, its lighter half goes.
 * Thread-safe.
 */
public final class Queries {
  static final int MAX_ENTRIES = 1000;

  /**
   * The runs of one statement.
   *
   * @param inert null where no verdict is at hand, as in session mode
   * @param slowestIn the database of its longest run
   */
  public record Total(
      String text,
      long calls,
      long nanos,
      long maxNanos,
      String slowestIn,
      boolean read,
      @Nullable Boolean inert) {}

  /** Threads race on the longest run, which at worst loses one. */
  static final class Entry {
    private final String text;
    private final boolean read;
    private final LongAdder calls = new LongAdder();
    private final LongAdder nanos = new LongAdder();
    private volatile @Nullable Queries table;
    private volatile WeakReference<Scan> latest;
    private volatile long maxNanos;
    private volatile String slowestIn = "";

    private Entry(Queries table, Scan scan) {
      this.table = table;
      this.text = scan.text();
      this.read = scan.form() == Scan.Form.READ;
      this.latest = new WeakReference<>(scan);
    }

    private Total total() {
      Scan scan = latest.get();
      Verdict verdict = scan == null ? null : scan.verdict;
      return new Total(
          text,
          calls.sum(),
          nanos.sum(),
          maxNanos,
          slowestIn,
          read,
          verdict == null ? null : verdict.isInert());
    }
  }

  private final Map<String, Entry> entries = new ConcurrentHashMap<>();

  public void count(Scan scan, long nanos, String database) {
    Entry entry = scan.entry;
    if (entry == null || entry.table != this) {
      entry = enlist(scan);
    }
    entry.calls.increment();
    entry.nanos.add(nanos);
    if (nanos > entry.maxNanos) {
      entry.maxNanos = nanos;
      entry.slowestIn = database;
    }
  }

  /** The longest in total first. */
  public List<Total> totals() {
    return entries.values().stream()
        .map(Entry::total)
        .sorted(Comparator.comparingLong(Total::nanos).reversed())
        .toList();
  }

  private Entry enlist(Scan scan) {
    Entry entry = entries.get(scan.text());
    if (entry == null) {
      entry = add(scan);
    } else {
      entry.latest = new WeakReference<>(scan);
    }
    scan.entry = entry;
    return entry;
  }

  private synchronized Entry add(Scan scan) {
    if (entries.size() >= MAX_ENTRIES) {
      totals().stream()
          .skip(MAX_ENTRIES / 2)
          .forEach(light -> requireNonNull(entries.remove(light.text())).table = null);
    }
    return entries.computeIfAbsent(scan.text(), text -> new Entry(this, scan));
  }
}
