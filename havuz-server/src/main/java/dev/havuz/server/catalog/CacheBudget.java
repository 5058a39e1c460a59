package dev.havuz.server.catalog;

import dev.havuz.server.resource.Heap;
import java.util.List;

/**
 * Bounds the caches of all databases together. Each has a limit of its own, which a thousand of
 * them would multiply. The largest are cut to one level, so a busy tenant takes nothing from a
 * modest one.
 */
public final class CacheBudget {
  public static final long PERIOD_MILLIS = 250;
  public static final int TOTAL_BYTES = Heap.share(256, 4);

  private CacheBudget() {}

  public static void enforce(List<Catalog> catalogs, long totalBytes) {
    long[] sizes = catalogs.stream().mapToLong(Catalog::cachedBytes).sorted().toArray();
    long left = totalBytes;
    for (int i = 0; i < sizes.length; i++) {
      long level = left / (sizes.length - i);
      if (sizes[i] > level) {
        catalogs.forEach(catalog -> catalog.trimTo(level));
        return;
      }
      left -= sizes[i];
    }
  }
}
