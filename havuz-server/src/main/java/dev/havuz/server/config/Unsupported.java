package dev.havuz.server.config;

import java.util.List;

/**
 * What PgBouncer accepts and Havuz does not, so that it is not reported as a typo. These lists are
 * asked only about names that {@link Settings} lacks.
 */
final class Unsupported {
  private static final List<String> SETTINGS =
      Text.items(
          """
          application_name_add_host, auth_dbname, auth_hba_file, auth_ident_file,
          auth_ldap_options, auth_query, auth_user, client_idle_timeout, client_tls13_ciphers,
          client_tls_ciphers, client_tls_dheparams, client_tls_ecdhcurve, disable_pqexec,
          dns_max_ttl, dns_nxdomain_ttl, dns_zone_check_period, idle_transaction_timeout, job_name,
          log_stats, login_notify_message, max_db_client_connections, max_user_client_connections,
          peer_id, pkt_buf, pool_idle_timeout, query_timeout, query_wait_notify, resolv_conf,
          sbuf_loopcnt, server_fast_close, server_round_robin, server_tls13_ciphers,
          server_tls_ciphers, service_name, suspend_timeout, syslog, syslog_facility, syslog_ident,
          tcp_defer_accept, tcp_keepcnt, tcp_keepidle, tcp_keepintvl, tcp_socket_buffer,
          tcp_user_timeout, track_extra_parameters, transaction_timeout, unix_socket_group, user
          """);

  private static final List<String> DATABASE_KEYS =
      Text.items(
          """
          auth_dbname, auth_query, auth_user, load_balance_hosts, max_db_client_connections,
          query_wait_timeout
          """);

  private static final List<String> USER_KEYS =
      Text.items(
          """
          client_idle_timeout, idle_transaction_timeout, max_user_client_connections,
          query_timeout, query_wait_timeout, transaction_timeout
          """);

  static final List<String> AUTH_TYPES = List.of("any", "cert", "hba", "ldap", "pam");

  private Unsupported() {}

  static List<String> keys(Section section) {
    return switch (section) {
      case PGBOUNCER -> SETTINGS;
      case DATABASES -> DATABASE_KEYS;
      case USERS -> USER_KEYS;
    };
  }

  static void checkSection(String header) throws InvalidValue {
    if (header.equals("[peers]")) {
      throw feature("the section " + header, "remove it, and use threads to fill more cores");
    }
  }

  /** Refuses a socket directory in Linux's abstract namespace. */
  static void checkSocketDirectory(String directory) throws InvalidValue {
    if (directory.startsWith("@")) {
      throw feature("abstract Unix sockets", "name a directory");
    }
  }

  static InvalidValue feature(String what, String remedy) {
    return new InvalidValue("Havuz does not support " + what + "; " + remedy);
  }
}
