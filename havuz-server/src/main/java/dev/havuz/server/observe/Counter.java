package dev.havuz.server.observe;

/** What is counted for each database. Times are in nanoseconds. */
public enum Counter {
  SERVER_ASSIGNMENTS,
  TRANSACTIONS,
  QUERIES,
  BYTES_RECEIVED,
  BYTES_SENT,
  TRANSACTION_TIME,
  QUERY_TIME,
  WAIT_TIME,
  CLIENT_PARSES,
  SERVER_PARSES,
  BINDS,
  CLIENT_LOGINS,
  QUERY_ERRORS,
  BATCHED_READS
}
