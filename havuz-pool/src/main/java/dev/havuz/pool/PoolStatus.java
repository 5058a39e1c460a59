package dev.havuz.pool;

import java.time.Duration;

/** What a pool holds at one instant. */
public record PoolStatus(
    int waiting, Duration longestWait, int opening, int idle, int lent, int cleaning, int closing) {

  public int connections() {
    return opening + idle + lent + cleaning + closing;
  }
}
