package dev.havuz.jdbc;

/** A pool's figures. JMX has them as {@code dev.havuz:type=Pool,name="poolName"}. */
public interface HavuzPoolMXBean {
  /** Connections that borrowers hold. */
  int getActiveConnections();

  /** Connections that are free, or being reset. */
  int getIdleConnections();

  int getTotalConnections();

  int getThreadsAwaitingConnection();

  /** Connections lent so far. */
  long getBorrowCount();

  /** The time that all borrowers together have waited so far, those who got nothing included. */
  double getWaitTimeMillis();

  /** Borrowers so far who ran into {@code connectionTimeout}. */
  long getTimeoutCount();

  /** What the last minute says about the pool's size, or the empty string. */
  String getSizingAdvice();

  /** Replaces each present connection as soon as it is free. */
  void softEvictConnections();
}
