package dev.havuz.server.doctor;

import dev.havuz.server.auth.AuthMethod;
import dev.havuz.server.config.Access;
import dev.havuz.server.config.AuthRule;
import dev.havuz.server.config.Config;
import dev.havuz.server.config.Settings;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.doctor.Finding.Severity;
import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** What other machines can do without a password, and what they can overhear. */
final class Exposure {
  private static final Set<AuthMethod> CLEAR_TEXT =
      Set.of(AuthMethod.PLAIN, AuthMethod.LDAP, AuthMethod.PAM);

  private enum Reach {
    MACHINE,
    PRIVATE_NETWORK,
    ANYWHERE
  }

  private Exposure() {}

  static void check(Config config, Report report) {
    List<String> addresses = config.get(Settings.LISTEN_ADDR);
    Reach listener =
        addresses.stream()
            .map(Exposure::reach)
            .max(Comparator.naturalOrder())
            .orElse(Reach.MACHINE);
    if (listener == Reach.MACHINE) {
      return;
    }
    String listens = "listen_addr is " + String.join(", ", addresses);
    boolean tlsOnly = config.get(Settings.CLIENT_TLS_SSLMODE).required();
    for (Access.RemoteRule remote : config.access().remoteRules()) {
      AuthMethod method = remote.rule().method();
      boolean open = listener == Reach.ANYWHERE && reach(remote.address()) == Reach.ANYWHERE;
      boolean clear =
          !tlsOnly
              && !remote.needsTls()
              && remote.rule().certificate() == AuthRule.Certificate.NOTHING;
      if ((method == AuthMethod.TRUST || method == AuthMethod.ANY)
          && remote.rule().certificate() == AuthRule.Certificate.NOTHING) {
        report.add(
            Kind.NO_AUTHENTICATION,
            Severity.seriousIf(open),
            remote.origin(),
            listens + ", and method " + method + " lets other machines in without a password.",
            "Use scram-sha-256, or listen on 127.0.0.1 only.");
      } else if (clear && CLEAR_TEXT.contains(method)) {
        report.add(
            Kind.CLEAR_TEXT_PASSWORD,
            Severity.seriousIf(open),
            remote.origin(),
            listens
                + ", and method "
                + method
                + " has clients send their passwords, also without TLS.",
            "Set client_tls_sslmode = require, or use scram-sha-256.");
      } else if (clear && open && method != AuthMethod.REJECT) {
        report.add(
            Kind.CLEAR_TEXT_TRAFFIC,
            Severity.WARNING,
            remote.origin(),
            listens + ", and clients may do without TLS, so queries and rows can be overheard.",
            "Set client_tls_sslmode = require, or listen on a private address only.");
      }
    }
  }

  /** A name is not looked up, since it may mean something else where Havuz runs. */
  private static Reach reach(String listenAddress) {
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(listenAddress);
    if (address == null) {
      return listenAddress.equals("localhost") ? Reach.MACHINE : Reach.ANYWHERE;
    }
    return reach(address);
  }

  private static Reach reach(InetAddress address) {
    if (address.isLoopbackAddress()) {
      return Reach.MACHINE;
    }
    boolean uniqueLocal =
        address instanceof Inet6Address && (address.getAddress()[0] & 0xfe) == 0xfc;
    return uniqueLocal || address.isSiteLocalAddress() || address.isLinkLocalAddress()
        ? Reach.PRIVATE_NETWORK
        : Reach.ANYWHERE;
  }
}
