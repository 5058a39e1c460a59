package dev.havuz.server.session;

import dev.havuz.server.catalog.Verdict;
import org.jspecify.annotations.Nullable;

/** One prepared statement of one client, from its Parse until it is closed. */
final class Statement {
  /** The key of a statement that clients share on a backend. */
  private record SharedKey(Definition definition, Object analysisKey, int hash) {
    @Override
    public int hashCode() {
      return hash;
    }
  }

  final Verdict verdict;
  private @Nullable Definition definition;
  private @Nullable SharedKey key;

  /** The name that it has on the backend until the server has described it. */
  @Nullable String nameWhileParsing;

  /** Whether it has been bound, after which a client rarely needs an unnamed statement again. */
  boolean bound;

  /** Without a definition it cannot be prepared again, and exists on one backend only. */
  Statement(@Nullable Definition definition, Verdict verdict) {
    this.definition = definition;
    this.verdict = verdict;
  }

  @Nullable Definition definition() {
    return definition;
  }

  void define(Definition described) {
    definition = described;
    key = null;
  }

  /** What to keep it under on a backend where it was analysed under {@code analysisKey}. */
  Object key(Object analysisKey) {
    if (definition == null || definition.shape() == null || verdict.readsClock()) {
      return this;
    }
    if (key == null || key.analysisKey() != analysisKey) {
      key =
          new SharedKey(
              definition, analysisKey, definition.hashCode() * 31 + analysisKey.hashCode());
    }
    return key;
  }
}
