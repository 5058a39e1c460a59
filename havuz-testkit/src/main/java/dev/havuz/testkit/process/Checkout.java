package dev.havuz.testkit.process;

import java.nio.file.Path;
import java.util.Objects;

/** The checkout that this program runs from, as the launcher or Maven named it. */
public final class Checkout {
  private Checkout() {}

  public static Path root() {
    return Path.of(
        Objects.requireNonNull(System.getProperty("havuz.root"), "havuz.root is not set"));
  }

  public static String launcher() {
    return root().resolve("bin/havuz").toString();
  }
}
