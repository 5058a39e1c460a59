package dev.havuz.server.config;

import java.util.Locale;

/** The keys of a {@code [databases]} entry that override no setting. */
enum ConnectionKey {
  HOST(
      "A name, an address or a socket directory, or several with commas. Without it, the socket in `unix_socket_dir`."),
  LOAD_BALANCE_HOSTS(
      "`round-robin`, the default, spreads new connections over the hosts. `disable` stays with one until it fails."),
  PORT("The server's port, or one for each host, with commas. Without it, 5432."),
  ROUTING(
      "`primary` follows whichever host is the primary, `split` also sends reads to replicas, and `replica` is for clients that only read. See [Replicas](replicas.md)."),
  DBNAME("The database on the server. Without it, the name that the client asked for."),
  USER("Logs all clients in to the server as this user, so that they share one pool."),
  PASSWORD("The password of `user`. Without it, the one in `auth_file`."),
  CONNECT_QUERY("SQL that runs once on each new server connection."),
  CLIENT_ENCODING,
  DATESTYLE,
  TIMEZONE,
  APPLICATION_NAME;

  private final String description;
  private final boolean startupParameter;

  ConnectionKey(String description) {
    this.description = description;
    this.startupParameter = false;
  }

  ConnectionKey() {
    this.description = "Sent to the server as a startup parameter.";
    this.startupParameter = true;
  }

  String description() {
    return description;
  }

  boolean isStartupParameter() {
    return startupParameter;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
