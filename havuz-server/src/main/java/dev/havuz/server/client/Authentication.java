package dev.havuz.server.client;

import static java.util.Objects.requireNonNull;

import dev.havuz.pgwire.ErrorResponse;
import dev.havuz.server.auth.ChannelBinding;
import dev.havuz.server.auth.ClientStep;
import dev.havuz.server.auth.ClientStep.Refused;
import dev.havuz.server.auth.Credentials;
import dev.havuz.server.auth.DirectoryVerifier;
import dev.havuz.server.auth.Secret;
import dev.havuz.server.backend.AuthQuery;
import dev.havuz.server.backend.BackendPool;
import dev.havuz.server.config.Access;
import dev.havuz.server.config.AuthRule;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.LoginAttempt;
import dev.havuz.server.config.Setting;
import dev.havuz.server.config.Settings;
import dev.havuz.server.net.Connection;
import dev.havuz.server.tls.CertificateNames;
import dev.havuz.server.tls.Certificates;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out how one client must prove who it is, and what is known of its user. It ends by giving
 * the first step of that proof, or a refusal, to whoever talks to the client.
 *
 * <pre>
 * rule --> [auth_query --> rule for the name that it gave] --> [certificate] --> method
 * </pre>
 */
final class Authentication implements AuthQuery.Outcome {
  private static final Logger LOG = LoggerFactory.getLogger(Authentication.class);
  private static final ClientStep ACCEPTED = new ClientStep.Accepted(null, null);
  private static final String UNKNOWN_USER = "no such user: ";

  private final Clients clients;
  private final Client client;
  private final Connection connection;
  private final Config config;
  private final @Nullable ChannelBinding binding;
  private final boolean physical;
  private final Consumer<ClientStep> next;
  private @Nullable Secret queried;

  /**
   * Starts nothing yet.
   *
   * @param binding null without TLS
   * @param physical whether the client asks for physical replication
   */
  Authentication(
      Clients clients,
      Client client,
      @Nullable ChannelBinding binding,
      boolean physical,
      Consumer<ClientStep> next) {
    this.clients = clients;
    this.client = client;
    this.connection = client.connection();
    this.config = clients.config();
    this.binding = binding;
    this.physical = physical;
    this.next = next;
  }

  void start() {
    if (client.isOperator()) {
      if (config.get(Settings.LOG_CONNECTIONS)) {
        LOG.info("{} pgbouncer access from unix socket", client);
      }
      next.accept(ACCEPTED);
      return;
    }
    AuthRule rule = rule();
    Secret listed = config.secret(client.user());
    Optional<String> authUser = setting(Settings.AUTH_USER);
    if (listed == null && rule != null && rule.method().needsAccount() && authUser.isPresent()) {
      query(authUser.get(), rule);
    } else {
      next.accept(begin(rule, listed));
    }
  }

  /** What the pool can log in with, once the client has been accepted. */
  Credentials credentials(ClientStep.Accepted accepted) {
    Secret secret = accepted.password() == null ? queried : accepted.password();
    return new Credentials(Secret.NONE.equals(secret) ? null : secret, accepted.keys());
  }

  @Override
  public void found(String user, Secret secret) {
    // A query must not vouch for a listed user, whose pool logs in with the file's password.
    Secret listed = config.secret(user);
    queried = listed == null ? secret : null;
    client.rename(user);
    next.accept(begin(rule(), listed == null ? secret : listed));
  }

  @Override
  public void notFound() {
    next.accept(Refused.access("no such user", "login failed: db=" + client.database()));
  }

  @Override
  public void failed(ErrorResponse error) {
    client.disconnect(error, error.message());
  }

  private @Nullable AuthRule rule() {
    return config
        .access()
        .ruleFor(
            new LoginAttempt(
                connection.remoteAddress(),
                !connection.tls().isEmpty(),
                physical && !leadsToConsole(),
                client.database(),
                client.user()));
  }

  private <T> T setting(Setting<T> setting) {
    Database database = config.database(client.database());
    return database == null ? config.get(setting) : config.get(setting, database, null);
  }

  private void query(String authUser, AuthRule rule) {
    if (!isForConsole() && config.database(client.database()) == null) {
      // Fails as an unknown user does, so that only users learn which databases there are.
      next.accept(begin(rule, null));
      return;
    }
    String name = setting(Settings.AUTH_DBNAME).orElse(client.database());
    if (!name.equals(client.database()) && clients.pools().isDisabled(name)) {
      next.accept(Refused.access("authentication database \"" + name + "\" is disabled", ""));
      return;
    }
    BackendPool pool = clients.pools().joinAs(name, authUser);
    if (pool == null) {
      next.accept(
          configError(
              name.equals(Database.CONSOLE)
                  ? Access.RESERVED_AUTH_DBNAME
                  : "authentication database \"" + name + "\" is not configured."));
    } else {
      new AuthQuery(pool, connection, setting(Settings.AUTH_QUERY), client.user(), this).start();
    }
  }

  /** The secret is null for an unknown user. */
  private ClientStep begin(@Nullable AuthRule rule, @Nullable Secret secret) {
    if (rule == null) {
      return Refused.access("no authentication method is found", "");
    }
    String certificateFault = certificateFault(rule);
    if (certificateFault != null) {
      return badCertificate(certificateFault);
    }
    String user = client.user();
    return switch (rule.method()) {
      case ANY -> admitAnybody();
      case REJECT -> Refused.access("login rejected", "");
      case CERT -> secret == null ? badCertificate(UNKNOWN_USER + user) : ACCEPTED;
      case PEER -> new ClientStep.Blocking(() -> checkPeer(rule, secret != null));
      case LDAP, PAM ->
          new DirectoryVerifier(
                  rule.method(), requireNonNull(rule.directory()), user, connection.remote().host())
              .begin();
      case TRUST, PLAIN, MD5, SCRAM_SHA_256 ->
          clients.authenticator().begin(config.authPolicy(), rule.method(), user, secret, binding);
    };
  }

  private ClientStep admitAnybody() {
    Database database = config.database(client.database());
    if (database != null && database.target().forcedUser() == null) {
      return configError("auth_type=any requires forced user");
    }
    client.markUnproven();
    return ACCEPTED;
  }

  private @Nullable String certificateFault(AuthRule rule) {
    // The handshake may have been made under an earlier mode, which asked for none.
    boolean demanded = connection.isTcp() && config.get(Settings.CLIENT_TLS_SSLMODE).verifiesPeer();
    if (rule.certificate() == AuthRule.Certificate.NOTHING && !demanded) {
      return null;
    }
    if (connection.tls().isEmpty()) {
      return "TLS connection required";
    }
    X509Certificate certificate = Certificates.ofPeer(connection.channel());
    if (certificate == null) {
      return "TLS client certificate required";
    }
    if (rule.certificate() != AuthRule.Certificate.NAMED
        || rule.allows(CertificateNames.of(certificate), client.user())) {
      return null;
    }
    return rule.map() == null
        ? "TLS certificate name mismatch"
        : "ident map: " + rule.map().name() + " does not have a match";
  }

  private ClientStep checkPeer(AuthRule rule, boolean known) {
    String peer = connection.peerUser();
    String fault;
    if (peer == null) {
      fault = "the peer's system user has no name";
    } else if (!rule.allows(Set.of(peer), client.user())) {
      fault =
          rule.map() == null
              ? "the peer is system user " + peer
              : "ident map " + rule.map().name() + " cannot be matched";
    } else if (!known) {
      fault = UNKNOWN_USER + client.user();
    } else {
      return ACCEPTED;
    }
    return Refused.access("unix socket login rejected", fault);
  }

  /** A console takes commands whatever the client asks for, so no rule for replication opens it. */
  private boolean leadsToConsole() {
    Database database = config.database(client.database());
    return isForConsole()
        || (database != null && database.target().dbname().equals(Database.CONSOLE));
  }

  private boolean isForConsole() {
    return client.database().equals(Database.CONSOLE);
  }

  private static ClientStep badCertificate(String fault) {
    return Refused.access("certificate authentication failed", fault);
  }

  private static ClientStep configError(String fault) {
    return Refused.violation(AuthQuery.CONFIG_ERROR, fault);
  }
}
