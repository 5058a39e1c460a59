package dev.havuz.server.backend;

import dev.havuz.server.catalog.Basis;
import java.util.ArrayList;
import java.util.List;

/**
 * Has the server confirm that the code which ran was the code that its verdicts were made for.
 * Somebody may have replaced a function or changed a policy over another connection, and the new
 * code may have folded a tenant into a plan. The check then fails, and its backend is closed.
 */
public final class CodeCheck {
  private static final int MAX_KEPT_APART = 64;

  private final List<Basis> unchecked = new ArrayList<>(2);
  private boolean vast;

  public void add(Basis basis) {
    if (vast
        || basis.isEmpty()
        || unchecked.contains(basis)
        || (unchecked.size() == MAX_KEPT_APART && isVast())) {
      return;
    }
    unchecked.add(basis);
  }

  public boolean isEmpty() {
    return unchecked.isEmpty();
  }

  void clear() {
    vast = false;
    unchecked.clear();
  }

  /** Whether there is too much to check, or even to keep track of. */
  boolean isVast() {
    if (unchecked.size() > 1) {
      Basis all = Basis.union(unchecked);
      clear();
      unchecked.add(all);
    }
    vast = !unchecked.isEmpty() && unchecked.get(0).isVast();
    return vast;
  }

  /** Writes the check, and starts afresh. */
  public void write(Sender sender, Reply reply) {
    Basis.union(unchecked)
        .parameters()
        .forEach((part, values) -> sender.run(chore(part), values, reply));
    clear();
  }

  private static Chore chore(Basis.Part part) {
    return switch (part) {
      case FUNCTIONS -> Chore.CHECK_FUNCTIONS;
      case RELATIONS -> Chore.CHECK_RELATIONS;
      case WRITTEN_RELATIONS -> Chore.CHECK_WRITTEN_RELATIONS;
    };
  }
}
