package dev.havuz.server.catalog;

import java.util.List;
import java.util.Set;

/**
 * What a statement may do, with all that its names lead to. It is a hint, since somebody can
 * replace a view over another connection at any moment: settings and the role are reset between
 * clients whatever it says.
 *
 * @param footprint never changed
 * @param due the names that the catalog should be asked about, for the first time or again
 * @param epoch and {@code expiresAt} say for how long it may be used without being worked out anew
 */
public record Verdict(
    Footprint footprint,
    List<Dependency> dependencies,
    Set<String> due,
    long epoch,
    long expiresAt) {
  /** Whether it only reads, so that running it twice or rolling it back cannot be noticed. */
  public boolean isInert() {
    return !footprint.has(Effect.ACTS)
        && !footprint.has(Effect.UNRESOLVED)
        && !footprint.has(Effect.FOLDS_SETTING);
  }
}
