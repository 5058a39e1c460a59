package dev.havuz.server.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.Frame;
import dev.havuz.server.backend.Backend;
import dev.havuz.server.backend.Errand;
import dev.havuz.server.backend.OwnNames;
import dev.havuz.server.backend.Reply;
import dev.havuz.server.backend.Residue;
import dev.havuz.server.backend.StatementCache;
import dev.havuz.server.catalog.Catalog;
import dev.havuz.server.catalog.Scan;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Takes statements that SQL has prepared into the client's table, with their text and shape, so
 * that they follow it like those that came by Parse.
 */
final class Adoption {
  private final Backend backend;
  private final SessionState state;
  private final Queue<Map.Entry<String, String>> found = new ArrayDeque<>();
  private final Runnable then;

  private Adoption(Backend backend, SessionState state, Runnable then) {
    this.backend = backend;
    this.state = state;
    this.then = then;
  }

  /** Takes what the backend has: by name, the text that prepared it, or null for a Parse. */
  static void run(
      Backend backend, SessionState state, Map<String, @Nullable String> present, Runnable then) {
    Adoption adoption = new Adoption(backend, state, then);
    StatementCache cache = backend.statements();
    for (String name : cache.ownNames()) {
      if (!name.isEmpty() && !present.containsKey(name)) {
        adoption.set(name, null);
      }
    }
    present.forEach(
        (name, source) -> {
          Statement known = state.statements.get(name);
          if (source != null && name.startsWith(OwnNames.PREFIX)) {
            backend.fence().soil(Residue.STATEMENTS);
            cache.distrust();
          } else if (source != null && (known == null || known.definition() == null)) {
            adoption.found.add(Map.entry(name, source));
          }
        });
    adoption.next();
  }

  private void next() {
    Map.Entry<String, String> next = found.poll();
    if (next == null || !backend.isOpen()) {
      then.run();
      return;
    }
    String name = next.getKey();
    Catalog catalog = backend.pool().database().catalog();
    Scan source = state.dialect().scan(next.getValue().getBytes(ISO_8859_1), catalog);
    List<Scan.Command> candidates =
        source.commands().stream()
            .filter(c -> c.kind() == Scan.Kind.PREPARE && c.statement().equals(name))
            .toList();
    set(name, new Statement(null, source));
    // With several, which one ran depends on where the text failed. The client stays pinned.
    if (candidates.size() != 1) {
      next();
      return;
    }
    Statement statement =
        Statement.of(
            candidates.get(0).body().getBytes(ISO_8859_1),
            Definition.NO_PARAMETERS,
            state.dialect(),
            catalog);
    Description description = new Description();
    Errand errand = new Errand(backend, "describing a prepared statement");
    backend
        .sender()
        .describeStatement(
            name,
            new Reply() {
              @Override
              public boolean accept(Frame message) {
                description.take(message);
                return errand.accept(message);
              }
            });
    errand.attempt(
        error -> {
          if (error == null) {
            statement.define(description.of(requireNonNull(statement.definition())).intern());
            set(name, statement);
          }
          next();
        });
  }

  private void set(String name, @Nullable Statement statement) {
    state.statements.set(name, statement);
    backend.statements().setUnderOwnName(name, statement);
  }
}
