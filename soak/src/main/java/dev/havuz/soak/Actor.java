package dev.havuz.soak;

/** A party to the soak, with a thread of its own. */
interface Actor {
  /** Does one thing. Whatever it throws is a finding. */
  void step() throws Exception;

  default void close() {}
}
