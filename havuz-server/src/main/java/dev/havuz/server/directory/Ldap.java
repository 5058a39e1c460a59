package dev.havuz.server.directory;

import static java.util.Objects.requireNonNull;

import com.unboundid.ldap.sdk.FailoverServerSet;
import com.unboundid.ldap.sdk.LDAPConnection;
import com.unboundid.ldap.sdk.LDAPConnectionOptions;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.SearchRequest;
import com.unboundid.ldap.sdk.SearchResultEntry;
import com.unboundid.ldap.sdk.ServerSet;
import com.unboundid.ldap.sdk.SimpleBindRequest;
import com.unboundid.ldap.sdk.StartTLSPostConnectProcessor;
import dev.havuz.server.auth.Directory;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Checks a password by binding to an LDAP server as the user, on a connection of its own. */
public final class Ldap implements Directory {
  private static final int TIMEOUT_MILLIS = 3000;

  private final LdapOptions options;
  private final ServerSet servers;

  /**
   * Takes the options of an {@code ldap} line. Reads the trusted certificates, which blocks.
   *
   * @throws IllegalArgumentException with words for the operator
   */
  public Ldap(Map<String, String> given) {
    options = new LdapOptions(given);
    LDAPConnectionOptions connections = new LDAPConnectionOptions();
    connections.setUseSynchronousMode(true);
    connections.setConnectTimeoutMillis(TIMEOUT_MILLIS);
    connections.setResponseTimeoutMillis(TIMEOUT_MILLIS);
    SSLSocketFactory tls =
        options.isLdaps() || options.startsTls()
            ? LdapTrust.of(options.get("ldapcafile")).sockets(connections)
            : null;
    servers =
        new FailoverServerSet(
            options.servers().stream().map(LdapOptions.Server::host).toArray(String[]::new),
            options.servers().stream().mapToInt(LdapOptions.Server::port).toArray(),
            options.isLdaps() ? tls : null,
            connections,
            null,
            options.startsTls() ? new StartTLSPostConnectProcessor(requireNonNull(tls)) : null);
  }

  @Override
  public @Nullable String refusal(String user, byte[] password, String host) {
    String stage = "could not connect to LDAP";
    try (LDAPConnection connection = servers.getConnection()) {
      String name = options.bindName(user);
      if (options.searches()) {
        stage = "could not perform initial LDAP bind";
        connection.bind(options.get("ldapbinddn"), options.get("ldapbindpasswd"));
        stage = "could not search LDAP";
        List<SearchResultEntry> found = search(connection, user);
        if (found.size() != 1) {
          return "LDAP user \""
              + user
              + (found.isEmpty() ? "\" does not exist" : "\" is not unique");
        }
        name = found.get(0).getDN();
      }
      stage = "LDAP login failed for user " + user;
      connection.bind(new SimpleBindRequest(name, password));
      return null;
    } catch (LDAPException e) {
      return stage + " on server " + options.get("ldapserver") + ": " + e.getMessage();
    }
  }

  private List<SearchResultEntry> search(LDAPConnection connection, String user)
      throws LDAPException {
    SearchRequest request =
        new SearchRequest(
            options.get("ldapbasedn"),
            options.scope(),
            options.filter(user),
            SearchRequest.NO_ATTRIBUTES);
    request.setSizeLimit(2);
    return connection.search(request).getSearchEntries();
  }
}
