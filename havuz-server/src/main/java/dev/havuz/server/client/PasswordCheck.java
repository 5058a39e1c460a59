package dev.havuz.server.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.havuz.server.auth.AuthMethod;
import dev.havuz.server.auth.ClientStep;
import dev.havuz.server.auth.DirectoryVerifier;
import dev.havuz.server.config.AuthRule;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Database;
import dev.havuz.server.config.LoginAttempt;
import java.net.InetAddress;

/** Checks a console user's password that has come by another way than PostgreSQL's protocol. */
public final class PasswordCheck {
  private PasswordCheck() {}

  /**
   * Blocks. The rule is the one for a login to the console from this address without TLS. Where it
   * would trust the user, the password is checked all the same: any web page can make a browser
   * send a name.
   */
  public static boolean passes(Clients clients, InetAddress address, String user, String password) {
    Config config = clients.config();
    AuthRule rule =
        config.access().ruleFor(new LoginAttempt(address, false, false, Database.CONSOLE, user));
    if (rule == null || rule.certificate() != AuthRule.Certificate.NOTHING) {
      return false;
    }
    ClientStep step =
        switch (rule.method()) {
          case REJECT, CERT, PEER -> ClientStep.Refused.access("login rejected", "");
          case LDAP, PAM ->
              new DirectoryVerifier(
                      rule.method(),
                      requireNonNull(rule.directory()),
                      user,
                      address.getHostAddress())
                  .begin();
          case ANY, TRUST, PLAIN, MD5, SCRAM_SHA_256 ->
              clients
                  .authenticator()
                  .begin(config.authPolicy(), AuthMethod.PLAIN, user, config.secret(user), null);
        };
    if (step instanceof ClientStep.Challenge challenge) {
      step = challenge.answer((password + "\0").getBytes(UTF_8));
    }
    if (step instanceof ClientStep.Expensive expensive) {
      step = expensive.work().get();
    } else if (step instanceof ClientStep.Blocking blocking) {
      step = blocking.work().get();
    }
    return step instanceof ClientStep.Accepted;
  }
}
