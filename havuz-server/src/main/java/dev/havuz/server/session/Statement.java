package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.BodyReader;
import dev.havuz.server.backend.StatementCache;
import dev.havuz.server.catalog.Catalog;
import dev.havuz.server.catalog.Scan;
import dev.havuz.server.catalog.Scanner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One SQL text of one client: a Query, or a prepared statement from its Parse until it is closed.
 */
final class Statement {
  /** For what cannot be known: a FunctionCall, or a statement that a function has prepared. */
  static final Statement UNKNOWN = new Statement(null, Scan.UNKNOWN);

  /** Analysis freezes these literals, so another client's moment would be the wrong one. */
  private static final Pattern CLOCK =
      Pattern.compile("(?i)['$]\\s*(now|today|tomorrow|yesterday)\\b");

  /** The key of a statement that clients share on a backend. */
  private record SharedKey(int hash, Object owner, Object analysisKey)
      implements StatementCache.Weighty {
    @Override
    public int bytes() {
      return owner instanceof Definition shared
          ? shared.sql().length()
          : ((Statement) owner).bytes();
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  final Scan scan;
  private @Nullable Definition definition;
  private @Nullable SharedKey key;

  /** The name that it has on the backend until the server has described it. */
  @Nullable String nameWhileParsing;

  /** Whether it has been bound, after which a client rarely needs an unnamed statement again. */
  boolean bound;

  /** Without a definition it cannot be prepared again, and exists on one backend only. */
  Statement(@Nullable Definition definition, Scan scan) {
    this.definition = definition;
    this.scan = scan;
  }

  static Statement of(byte[] sql, String parameterTypes, Dialect dialect, Catalog catalog) {
    return new Statement(
        new Definition(new String(sql, ISO_8859_1), parameterTypes, null, dialect),
        dialect.scan(sql, catalog));
  }

  /** Reads a Parse, from after its name. */
  static Statement read(BodyReader body, Dialect dialect, Catalog catalog) {
    return of(body.stringBytes(), new String(body.rest(), ISO_8859_1), dialect, catalog);
  }

  /** Reads what is in view of SQL that is too long to keep. */
  static Statement readStart(BodyReader body, Dialect dialect) {
    return new Statement(null, Scanner.scanStart(body.rest(), dialect.hasStandardStrings()));
  }

  @Nullable Definition definition() {
    return definition;
  }

  /** About how much memory it takes. Defining it anew does not change that. */
  int bytes() {
    return scan.bytes() + (definition == null ? 0 : definition.sql().length());
  }

  void define(Definition described) {
    definition = described;
    key = null;
  }

  /** What to keep it under on a backend where it was analysed under {@code analysisKey}. */
  Object key(Object analysisKey) {
    if (key == null || key.analysisKey() != analysisKey) {
      Object owner = key != null ? key.owner() : isShareable() ? requireNonNull(definition) : this;
      key = new SharedKey(owner.hashCode() * 31 + analysisKey.hashCode(), owner, analysisKey);
    }
    return key;
  }

  private boolean isShareable() {
    return definition != null
        && definition.shape() != null
        && !CLOCK.matcher(definition.sql()).find();
  }
}
