package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.awaitGone;
import static dev.havuz.server.e2e.Probes.backendOf;
import static dev.havuz.server.e2e.Probes.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.havuz.server.e2e.harness.SharedPostgres;
import dev.havuz.server.e2e.harness.StubNameServer;
import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.ServerError;
import dev.havuz.testkit.wire.WireClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Host names, from a name server that changes its mind or falls silent. */
@EnabledOnOs(OS.LINUX)
class DnsTest {
  private static final String NAME = "db.test";
  private static final String LIVE = ThrowawayPostgres.HOST;
  private static final String DEAD = "127.0.0.2";

  @AutoClose private final StubNameServer dns = new StubNameServer();
  @AutoClose private final TestHavuz havuz = new TestHavuz();

  @BeforeEach
  void configure() {
    giveUpAfter(10);
    havuz.setting("server_login_retry", 0.03);
    useHost(NAME);
  }

  @Test
  void anAnswerIsKeptForDnsMaxTtl() {
    dns.put(NAME, LIVE);
    havuz.setting("server_lifetime", 0).setting("dns_max_ttl", 3600).start();
    assertServed(havuz.client());
    dns.put(NAME, DEAD);

    assertServed(havuz.client());
  }

  @Test
  void anExpiredAnswerIsAskedForAgain() {
    dns.put(NAME, DEAD);
    havuz.setting("dns_max_ttl", 0.01).start();
    assertThat(refusal(havuz.client()).sqlState()).isEqualTo("08006");

    dns.put(NAME, LIVE);

    awaitService();
  }

  @Test
  void aShortNameIsSearchedForAndEveryAddressTried() {
    dns.put(NAME, DEAD, LIVE);
    useHost("db");
    havuz.setting("server_lifetime", 0).start();

    assertServed(havuz.client());
    assertServed(havuz.client());
  }

  @Test
  void aMissingNameIsKeptForDnsNxdomainTtl() {
    havuz.setting("dns_nxdomain_ttl", 3600).start();
    assertThat(refusal(havuz.client()))
        .hasMessageContaining("cannot look up db.test: no such host");

    dns.put(NAME, LIVE);

    assertThat(refusal(havuz.client())).hasMessageContaining("no such host");
  }

  @Test
  void aLookupThatIsNeverAnsweredTimesOutAndIsMadeAgain() {
    dns.put(NAME, LIVE);
    giveUpAfter(1);
    dns.setSilent(true);
    havuz.setting("dns_nxdomain_ttl", 3600).start();
    assertThat(refusal(havuz.client())).hasMessageContaining("cannot look up db.test");

    dns.setSilent(false);

    awaitService();
  }

  @Test
  void theLastAddressesOutliveTheNameServer() {
    dns.put(NAME, LIVE);
    havuz.setting("server_lifetime", 0).setting("dns_max_ttl", 0).start();
    assertServed(havuz.client());
    int before = dns.lookups();

    giveUpAfter(1);
    dns.setSilent(true);

    assertServed(havuz.client());
    assertThat(dns.lookups()).isGreaterThan(before);
  }

  @Test
  void aNewZoneSerialRetiresTheConnectionsToAnAddressThatIsGone() {
    dns.put(NAME, LIVE);
    havuz.setting("dns_max_ttl", 3600).setting("dns_zone_check_period", 0.1).start();
    try (WireClient client = havuz.client().connect()) {
      String backend = backendOf(client);

      dns.put(NAME, DEAD);

      awaitGone(backend);
    }
  }

  private void giveUpAfter(int seconds) {
    havuz.setting("resolv_conf", dns.resolvConf(havuz.folder(), seconds));
  }

  private void useHost(String name) {
    havuz.databaseLine("app", "host=" + name + " port=" + SharedPostgres.server().port());
  }

  private void awaitService() {
    await().ignoreException(ServerError.class).untilAsserted(() -> assertServed(havuz.client()));
  }
}
