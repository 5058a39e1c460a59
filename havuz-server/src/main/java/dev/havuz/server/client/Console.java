package dev.havuz.server.client;

/** Serves the clients of the admin database. */
public interface Console {
  /** Whether a user may log in to it at all. */
  boolean admits(Client client);

  /** Takes over an authenticated client, and completes its login. */
  void serve(Client client);
}
