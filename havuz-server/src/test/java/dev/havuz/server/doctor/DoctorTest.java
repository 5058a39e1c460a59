package dev.havuz.server.doctor;

import static dev.havuz.server.doctor.Clinic.AT;
import static dev.havuz.server.doctor.Clinic.SERVER;
import static dev.havuz.server.doctor.Clinic.SHOP;
import static dev.havuz.server.doctor.Clinic.only;
import static dev.havuz.server.doctor.Clinic.sql;
import static dev.havuz.server.doctor.Finding.Severity.SERIOUS;
import static dev.havuz.server.doctor.Finding.Severity.WARNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.server.auth.Secret;
import dev.havuz.server.config.Config;
import dev.havuz.server.doctor.Finding.Kind;
import dev.havuz.server.e2e.harness.Polling;
import dev.havuz.server.e2e.harness.ReplicaSet;
import dev.havuz.testkit.wire.Frontend;
import dev.havuz.testkit.wire.WireClient;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Logins, limits, time-outs and exposure. */
class DoctorTest {
  private Clinic clinic;

  @BeforeEach
  void reset(@TempDir Path folder) {
    clinic = new Clinic(folder);
  }

  @Test
  void aSoundSetupHasNoFindings() throws Exception {
    sql("GRANT pg_read_all_stats TO app");
    Report report =
        Doctor.examine(
            clinic.config(SHOP, ""),
            Clinic.options(
                1, 3600, new TenantTrial("SELECT * FROM recent", "app.tenant", "a", "b")));
    assertThat(ReportFormat.text(report)).isEqualTo("No findings.\n");
    assertThat(clinic.examine("shop = " + AT, "").findings()).isEmpty();
    assertThat(clinic.examine("* = " + AT, "").findings()).isEmpty();
  }

  @Test
  void aRefusedLoginIsReportedWithoutItsPassword() throws Exception {
    Report report = clinic.examine("shop = " + AT + " user=app password=hunter2", "");
    assertThat(only(report, Kind.CANNOT_CONNECT, SERIOUS).evidence())
        .contains("password authentication failed")
        .doesNotContain("hunter2");
    assertThat(
            only(clinic.examine(SHOP, "server_tls_sslmode = require"), Kind.CANNOT_CONNECT, SERIOUS)
                .evidence())
        .contains("refused SSL");
  }

  @ParameterizedTest
  @CsvSource({"dbname=shop user=app password=wrong, its password", "dbname=absent, create it"})
  void theFixFitsTheRefusal(String keys, String fix) throws Exception {
    assertThat(
            only(clinic.examine("shop = " + AT + " " + keys, ""), Kind.CANNOT_CONNECT, SERIOUS)
                .fix())
        .contains(fix);
  }

  @Test
  void aClosedPortIsReportedInTheSystemsWords() throws Exception {
    // A bound socket that does not listen refuses, and keeps others from the port.
    try (Socket closed = new Socket()) {
      closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      Report report = clinic.examine("shop = host=127.0.0.1 port=" + closed.getLocalPort(), "");
      assertThat(only(report, Kind.CANNOT_CONNECT, SERIOUS).evidence())
          .startsWith("could not connect to the server: ")
          .doesNotContain("(..)");
    }
  }

  @ParameterizedTest
  @CsvSource({"routing=primary, ''", "'', fleet = shop"})
  void theMonitorsLoginIsTried(String keys, String setting) throws Exception {
    String entries = SHOP + " " + keys + "\nsame = " + AT + " dbname=shop " + keys;
    String settings = "max_server_connections = 30\nmonitor_user = clerk\n" + setting;
    clinic.write("users.txt", "\"app\" \"secret\"\n\"clerk\" \"other\"");
    assertThat(clinic.examine(entries, settings).findings()).isEmpty();
    Report absent = clinic.examine(entries, settings + "\nmonitor_dbname = absent");
    assertThat(only(absent, Kind.CANNOT_CONNECT, SERIOUS).evidence()).contains("absent");

    clinic.write("users.txt", "\"app\" \"secret\"\n\"clerk\" \"wrong\"");
    assertThat(only(clinic.examine(entries, settings), Kind.CANNOT_CONNECT, SERIOUS).subject())
        .startsWith("monitor_user clerk ");
  }

  @Test
  void routingNeedsExactlyOnePrimary() throws Exception {
    try (ReplicaSet set = new ReplicaSet(1, "")) {
      String entry = "postgres = user=monitor password=secret routing=primary host=127.0.0.1";
      String both = entry + ",127.0.0.1 port=" + set.port(0) + "," + set.port(1);
      assertThat(clinic.examine(both, "").findings()).isEmpty();
      Report none = clinic.examine(entry + " port=" + set.port(1), "");
      assertThat(only(none, Kind.NO_SINGLE_PRIMARY, SERIOUS).evidence()).contains("replica");

      set.server(1).promote();
      assertThat(only(clinic.examine(both, ""), Kind.NO_SINGLE_PRIMARY, SERIOUS).evidence())
          .contains(set.port(0), set.port(1));
    }
  }

  @ParameterizedTest
  @CsvSource({"logfile, absent/log", "pidfile, absent/pid", "unix_socket_dir, absent"})
  void aMissingFolderIsFoundBeforeTheStart(String setting, String path, @TempDir Path folder)
      throws Exception {
    String line = setting + " = " + folder.resolve(path);
    assertThat(only(clinic.examine(SHOP, line), Kind.CONFIGURATION, WARNING).evidence())
        .contains(setting, "no folder " + folder.resolve("absent"));

    Files.createDirectory(folder.resolve("absent"));
    assertThat(clinic.examine(SHOP, line).findings()).isEmpty();
  }

  @Test
  void aSilentHostIsGivenUpOnceAndTheOthersAreExamined() throws Exception {
    sql("ALTER ROLE app BYPASSRLS");
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      String away = " = host=127.0.0.1 port=" + silent.getLocalPort() + "\n";
      Doctor.Options hurried =
          new Doctor.Options(null, null, null, 1, Duration.ofHours(1), Duration.ofSeconds(1), null);
      Report report = Doctor.examine(clinic.config("a" + away + "b" + away, ""), hurried);
      assertThat(only(report, Kind.CANNOT_CONNECT, SERIOUS).evidence()).contains("timeout");
    }
    assertThat(clinic.examine("absent = " + AT + "\n" + SHOP, "").findings())
        .extracting(Finding::kind)
        .containsExactly(Kind.CANNOT_CONNECT, Kind.LOGIN_BYPASSES_POLICIES);
  }

  @Test
  void anotherLoginSeesWhatThePoolsLoginsCanDo() throws Exception {
    String verifier = sql("SELECT rolpassword FROM pg_authid WHERE rolname = 'app'").get(0).get(0);
    clinic.write("users.txt", "\"app\" \"" + verifier + "\"");
    sql("ALTER ROLE app BYPASSRLS");
    Config config = clinic.config("shop = " + AT, "");
    assertThat(only(clinic.examine("shop = " + AT, ""), Kind.CANNOT_CONNECT, SERIOUS).fix())
        .contains("--login");
    Doctor.Options clerk =
        new Doctor.Options(
            "shop",
            "clerk",
            new Secret.Plain("other"),
            1,
            Duration.ofHours(1),
            Duration.ofSeconds(30),
            null);
    assertThat(only(Doctor.examine(config, clerk), Kind.LOGIN_BYPASSES_POLICIES, SERIOUS).subject())
        .startsWith("login app ");
  }

  @Test
  void aConnectQueryWritesNothing() throws Exception {
    sql("CREATE TABLE logins (at int); GRANT ALL ON logins TO app");
    Report report = clinic.examine(SHOP + " connect_query='INSERT INTO logins VALUES (1)'", "");
    assertThat(report.findings()).isEmpty();
    assertThat(report.notChecked()).anyMatch(gap -> gap.contains("connect_query"));
    assertThat(sql("TABLE logins")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          pool_size=47                       | max_server_connections = 0    | 1 |
          pool_size=47 reserve_pool_size=1   | max_server_connections = 0    | 1 | SERIOUS
          pool_size=0                        | max_server_connections = 48   | 1 | SERIOUS
          pool_size=48                       | max_server_connections = auto | 1 | WARNING
          pool_size=24                       | max_server_connections = auto | 2 | SERIOUS
          pool_size=99                       | max_server_connections = 23   | 2 |
          pool_size=99 max_db_connections=47 | max_server_connections = 0    | 1 |
          pool_size=99                       | max_user_connections = 47     | 1 |
          """)
  void poolsAreHeldAgainstTheServersSlots(
      String keys, String setting, int poolers, Finding.Severity expected) throws Exception {
    Report report =
        Doctor.examine(
            clinic.config(SHOP + " " + keys, setting), Clinic.options(poolers, 3600, null));
    if (expected == null) {
      assertThat(report.findings()).isEmpty();
      return;
    }
    Finding finding = only(report, Kind.TOO_MANY_CONNECTIONS, expected);
    assertThat(finding.evidence()).contains("takes 47: max_connections 50 less 3 reserved");
    String fix = finding.fix().replaceAll("Set ([^,]*),.*", "$1");
    assertThat(
            Doctor.examine(
                    clinic.config(SHOP + " " + keys, fix), Clinic.options(poolers, 3600, null))
                .findings())
        .isEmpty();
  }

  @Test
  void aFleetSharesItsLimitButNotItsOwnConnections() throws Exception {
    String entry = SHOP + " pool_size=99 routing=primary";
    String fleet = "fleet = shop\nmax_server_connections = ";
    Doctor.Options three = Clinic.options(3, 3600, null);
    assertThat(Doctor.examine(clinic.config(entry, fleet + 41), three).findings()).isEmpty();
    assertThat(
            only(
                    Doctor.examine(clinic.config(entry, fleet + 42), three),
                    Kind.TOO_MANY_CONNECTIONS,
                    SERIOUS)
                .evidence())
        .endsWith("3 poolers can open 48.");
  }

  @Test
  void theWildcardCountsEachDatabaseAndEachUserThatExists() throws Exception {
    clinic.write("users.txt", "\"app\" \"secret\"\n\"clerk\" \"other\"\n\"nobody\" \"x\"");
    assertThat(only(clinic.examine("* = " + AT, ""), Kind.TOO_MANY_CONNECTIONS, WARNING).evidence())
        .startsWith("Its pools (4) can ask for 80 ");
  }

  @Test
  void aConnectionMustEndAMinuteBeforeTheServerEndsIt() throws Exception {
    assumeTrue(SERVER.majorVersion() >= 14);
    sql("ALTER DATABASE shop SET idle_session_timeout = 659000");
    assertThat(only(clinic.examine(), Kind.OUTLIVES_SERVER_TIMEOUT, WARNING).fix())
        .contains("server_idle_timeout = 599");
    sql("ALTER ROLE app SET idle_session_timeout = '11min'");
    assertThat(clinic.examine().findings()).isEmpty();
    assertThat(
            only(clinic.examine(SHOP, "min_pool_size = 1"), Kind.OUTLIVES_SERVER_TIMEOUT, WARNING)
                .fix())
        .contains("server_lifetime = 600");
    assertThat(clinic.examine(SHOP, "min_pool_size = 1\nserver_lifetime = 600").findings())
        .isEmpty();
    only(
        clinic.examine(SHOP + " connect_query='SET idle_session_timeout = 90000'", ""),
        Kind.OUTLIVES_SERVER_TIMEOUT,
        WARNING);
  }

  @Test
  void settingsThatHurtUnderLoad() throws Exception {
    assertThat(
            only(clinic.examine(SHOP, "query_wait_timeout = 0"), Kind.ENDLESS_WAIT, WARNING)
                .subject())
        .isEqualTo("[pgbouncer]");
    assertThat(
            only(clinic.examine(SHOP + " query_wait_timeout=0", ""), Kind.ENDLESS_WAIT, WARNING)
                .subject())
        .isEqualTo("database shop");
    assertThat(
            only(
                    clinic.examine(SHOP, "[users]\napp = query_wait_timeout=0"),
                    Kind.ENDLESS_WAIT,
                    WARNING)
                .subject())
        .isEqualTo("user app");
    only(
        clinic.examine("* = " + AT, "min_pool_size = 2"),
        Kind.MIN_POOL_SIZE_UNDER_WILDCARD,
        WARNING);
    only(clinic.examine(SHOP, "pkt_buf = 4096"), Kind.CONFIGURATION, WARNING);
  }

  /** The doctor listens on nothing, so these addresses are only text. */
  @ParameterizedTest
  @CsvSource({
    "*, trust, NO_AUTHENTICATION, SERIOUS",
    "10.0.0.1, any, NO_AUTHENTICATION, WARNING",
    "192.0.2.7, plain, CLEAR_TEXT_PASSWORD, SERIOUS",
    "::, scram-sha-256, CLEAR_TEXT_TRAFFIC, WARNING",
    "10.0.0.1, scram-sha-256, ,",
    "::1, trust, ,"
  })
  void whatOtherMachinesCanReach(String address, String type, Kind kind, Finding.Severity severity)
      throws Exception {
    Report report = clinic.examine(SHOP, "listen_addr = " + address + "\nauth_type = " + type);
    if (kind == null) {
      assertThat(report.findings()).isEmpty();
    } else {
      only(report, kind, severity);
    }
  }

  @Test
  void onlyTheRulesThatCanBeReachedCount() throws Exception {
    Path rules =
        clinic.write(
            "hba.conf",
            """
            local all all trust
            host all all 127.0.0.1/32 trust
            hostnossl all all all reject
            host shop app 0.0.0.0/0 trust
            host all all 0.0.0.0/0 password
            host all all 192.0.2.0/24 trust
            """);
    Report report =
        clinic.examine(SHOP, "listen_addr = *\nauth_type = hba\nauth_hba_file = " + rules);
    assertThat(only(report, Kind.NO_AUTHENTICATION, SERIOUS).subject()).isEqualTo(rules + ":4");
  }

  @Test
  void anIdleTransactionIsSeriousOnceOthersWaitForIt() throws Exception {
    Config config = clinic.config(SHOP, "");
    Doctor.Options atOnce = Clinic.options(1, 0, null);
    try (WireClient waiter = SERVER.client().database("shop").connect();
        WireClient idle =
            SERVER.client().database("shop").parameter("application_name", "cron").connect()) {
      idle.query("BEGIN; SELECT pg_advisory_xact_lock(1), 'card number'").orThrow();
      Report blind = Doctor.examine(config, atOnce);
      assertThat(blind.findings()).isEmpty();
      assertThat(blind.notChecked()).singleElement().asString().contains("pg_read_all_stats");

      sql("GRANT pg_read_all_stats TO app");
      assertThat(clinic.examine().findings()).isEmpty();
      Finding finding = only(Doctor.examine(config, atOnce), Kind.IDLE_TRANSACTION, WARNING);
      assertThat(finding.toString())
          .contains("\"cron\"", "pg_terminate_backend(" + idle.pid() + ")")
          .doesNotContain("card");

      waiter.send(Frontend.query("SELECT pg_advisory_xact_lock(1)"));
      Polling.await()
          .until(
              () -> !sql("SELECT FROM pg_stat_activity WHERE wait_event = 'advisory'").isEmpty());
      only(Doctor.examine(config, atOnce), Kind.IDLE_TRANSACTION, SERIOUS);
      idle.query("ROLLBACK").orThrow();
      waiter.readReply().orThrow();
    }
  }
}
