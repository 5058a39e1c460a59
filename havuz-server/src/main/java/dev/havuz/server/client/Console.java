package dev.havuz.server.client;

/** Serves the clients of the admin database. */
public interface Console {
  /** Whether a user may log in to it at all. */
  boolean admits(Client client);

  /** Whether a user may run every command, and so gets in whatever the limits. */
  boolean isAdmin(Client client);

  /** The release of PgBouncer that it follows. */
  String version();

  /** Takes over an authenticated client, and completes its login. */
  void serve(Client client);
}
