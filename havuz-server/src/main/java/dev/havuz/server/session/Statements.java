package dev.havuz.server.session;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A client's prepared statements by name, as a direct connection would have them.
 *
 * <p>A change takes effect when the server confirms it. Until then it counts for later messages up
 * to the next Sync, since those are skipped if it is. Messages after that Sync run whatever became
 * of it, so if they depend on it they have to wait.
 */
final class Statements {
  /** A Parse or a Close that has been sent. */
  record Change(String name, @Nullable Statement statement, long segment, long serial) {}

  private final Map<String, Statement> confirmed = new HashMap<>();
  private final Map<String, Change> pending = new HashMap<>();
  private long segment;
  private long changes;
  private int unrepeatable;
  private long bytes;

  /** The statement that the next message would find under this name. */
  @Nullable Statement get(String name) {
    Change change = pendingChange(name);
    return change == null ? confirmed.get(name) : change.statement();
  }

  boolean isPending(String name) {
    return pendingChange(name) != null;
  }

  /** Whether what the name stands for depends on how an earlier request went. */
  boolean isUnsettled(String name) {
    Change change = pendingChange(name);
    return change != null && change.segment() != segment;
  }

  void syncSent() {
    segment++;
  }

  Change propose(String name, @Nullable Statement statement) {
    Change change = new Change(name, statement, segment, changes++);
    pending.put(name, change);
    return change;
  }

  /** Ends a change, without making it. */
  void withdraw(Change change) {
    pending.remove(change.name(), change);
  }

  void set(String name, @Nullable Statement statement) {
    Statement previous =
        statement == null ? confirmed.remove(name) : confirmed.put(name, statement);
    if (!name.isEmpty()) {
      unrepeatable += countUnrepeatable(statement) - countUnrepeatable(previous);
      bytes += bytesOf(statement) - bytesOf(previous);
    }
  }

  void deallocateAll() {
    confirmed.keySet().removeIf(name -> !name.isEmpty());
    unrepeatable = 0;
    bytes = 0;
  }

  /** About how much memory the named ones take. */
  long bytes() {
    return bytes;
  }

  int size() {
    return confirmed.size();
  }

  /** Whether some statement that is still needed exists only on the present backend. */
  boolean needsItsBackend() {
    Statement unnamed = confirmed.get("");
    return unrepeatable > 0 || (unnamed != null && unnamed.definition() == null && !unnamed.bound);
  }

  private @Nullable Change pendingChange(String name) {
    return pending.isEmpty() ? null : pending.get(name);
  }

  private static int bytesOf(@Nullable Statement statement) {
    return statement == null ? 0 : statement.bytes();
  }

  private static int countUnrepeatable(@Nullable Statement statement) {
    return statement != null && statement.definition() == null ? 1 : 0;
  }
}
