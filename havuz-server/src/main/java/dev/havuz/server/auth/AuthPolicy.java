package dev.havuz.server.auth;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a configuration says about client logins in general, whoever the user is. Immutable. */
public final class AuthPolicy {
  /** As in the secrets that PostgreSQL makes. */
  private static final int SALT_BYTES = 16;

  /** All that an exchange reveals of a secret. */
  record Shape(boolean scram, int iterations, int saltBytes) {}

  private final byte @Nullable [] saltKey;
  private final Shape unsalted;
  private final List<Shape> shapes;

  /**
   * Makes a policy.
   *
   * @param saltKey the secret behind made-up salts; null for one that lasts as long as the process
   * @param scramIterations for secrets that are derived from plain passwords
   * @param secrets those of all known users, whom an unknown user has to resemble
   */
  public AuthPolicy(byte @Nullable [] saltKey, int scramIterations, Collection<Secret> secrets) {
    this.saltKey = saltKey;
    this.unsalted = new Shape(false, scramIterations, SALT_BYTES);
    this.shapes =
        secrets.stream()
            .map(this::shapeOf)
            .sorted(
                Comparator.comparing(Shape::scram)
                    .thenComparingInt(Shape::iterations)
                    .thenComparingInt(Shape::saltBytes))
            .toList();
  }

  byte @Nullable [] saltKey() {
    return saltKey;
  }

  Shape shapeOf(Secret secret) {
    return secret instanceof Secret.Scram scram
        ? new Shape(true, scram.salt().iterations(), scram.salt().bytes().length)
        : unsalted;
  }

  /**
   * Picks a shape for an unknown user, each as often as known users have it. A fixed one would mark
   * every user of another shape as real. The list is sorted so that adding a user changes the pick
   * for few names.
   */
  Shape mockShape(int nameHash) {
    if (shapes.isEmpty()) {
      return unsalted;
    }
    return shapes.get((int) ((Integer.toUnsignedLong(nameHash) * shapes.size()) >>> Integer.SIZE));
  }
}
