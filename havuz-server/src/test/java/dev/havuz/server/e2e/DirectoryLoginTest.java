package dev.havuz.server.e2e;

import static dev.havuz.server.e2e.Probes.assertServed;
import static dev.havuz.server.e2e.Probes.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.havuz.server.e2e.harness.TestHavuz;
import dev.havuz.testkit.ThrowawayPostgres;
import dev.havuz.testkit.wire.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Passwords that LDAP or PAM checks. PostgreSQL wants the same one, and no file lists it. */
class DirectoryLoginTest {
  private static final String PASSWORD = "Iğdır s3cret";

  @AutoClose
  private static final ThrowawayPostgres SERVER =
      ThrowawayPostgres.builder().hba("host all ali 127.0.0.1/32 md5").start();

  @AutoClose
  private final TestHavuz havuz =
      new TestHavuz().databaseLine("app", "host=127.0.0.1 dbname=postgres port=" + SERVER.port());

  @BeforeAll
  static void createUser() {
    SERVER.execute("CREATE USER ali PASSWORD '" + PASSWORD + "'");
  }

  @Nested
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class OnLdap {
    @AutoClose private Slapd slapd;

    @BeforeAll
    void startDirectory(@TempDir Path dir) throws Exception {
      assumeTrue(Slapd.isInstalled(), "slapd is not installed");
      slapd = new Slapd(dir);
      slapd.addUser("uid=ali", "ali", PASSWORD);
      slapd.addUser("uid=twin", "twin", PASSWORD);
      slapd.addUser("cn=twin", "twin", PASSWORD);
      slapd.addUser("uid=child,uid=ali", "child", PASSWORD);
    }

    @ParameterizedTest
    @ValueSource(
        strings = {
          "ldapserver=127.0.0.1 ldapport=PORT ldapprefix=uid= ldapsuffix=\",BASE\"",
          "ldapserver=\"127.0.0.1:CLOSED 127.0.0.1:PORT\" ldapbasedn=\"BASE\" READER",
          "ldapurl=\"ldap://127.0.0.1:PORT/BASE?cn?one\" READER ldaptls=1 ldapcafile=AUTHORITY",
          "ldapurl=\"ldaps://127.0.0.1:SECURE/BASE?cn?one\" READER ldapcafile=FOLDER",
          "ldapurl=\"ldaps://127.0.0.1:SECURE/BASE??sub?(|(uid=$username)(mail=$username))\" READER ldapcafile=AUTHORITY"
        })
    void admitsOnlyTheOneUserWithThePassword(String options) {
      start(options);
      assertServed(login("ali"));
      for (WireClient.Builder wrong :
          List.of(
              login("ali").password("no"), login("ghost"), login("a*"), login("child,uid=ali"))) {
        assertThat(refusal(wrong).field('M')).isEqualTo("LDAP authentication failed");
      }
      assertThat(refusal(login("ali").password(""))).hasMessageContaining("empty password");
    }

    @ParameterizedTest
    @CsvSource(
        delimiter = '|',
        textBlock =
            """
            twin | ldapurl="ldap://127.0.0.1:PORT/BASE?uid?sub" READER
            ali | ldapurl="ldap://127.0.0.1:PORT/BASE?uid?sub"
            ali | ldapurl="ldap://127.0.0.1:CLOSED/BASE?uid?sub" READER
            ali | ldapurl="ldaps://127.0.0.1:SECURE/BASE?uid?sub" READER ldapcafile=STRANGER
            ali | ldapurl="ldap://127.0.0.1:PORT/BASE?uid?sub" READER ldaptls=1 ldapcafile=STRANGER
            ali | ldapurl="ldaps://127.0.0.1:SECURE/BASE?uid?sub" READER ldapcafile=NAMESAKE
            ali | ldapurl="ldap://127.0.0.1:PORT/BASE?uid?sub" READER ldaptls=1 ldapcafile=NAMESAKE
            ali | ldapurl="ldaps://localhost:SECURE/BASE?uid?sub" READER ldapcafile=AUTHORITY
            ali | ldapurl="ldap://localhost:PORT/BASE?uid?sub" READER ldaptls=1 ldapcafile=AUTHORITY
            """)
    void admitsNobodyWhenInDoubt(String user, String options) {
      start(options);
      assertThat(refusal(login(user))).hasMessageContaining("LDAP authentication failed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLoginWithoutThePasswordDoesNotTakeItFromThePool(boolean listedWithSecret)
        throws IOException {
      String rules =
          "local all all trust\nhost pgbouncer all all trust\n"
              + slapd.fill(
                  "host all all all ldap ldapurl=\"ldap://127.0.0.1:PORT/BASE?uid?sub\" READER");
      String key = "A".repeat(43) + "=";
      havuz
          .password("ali", listedWithSecret ? "SCRAM-SHA-256$1:c2FsdA==$" + key + ":" + key : "")
          .setting("auth_type", "hba")
          .setting("auth_hba_file", Files.writeString(havuz.folder().resolve("hba"), rules))
          .start();
      try (WireClient client = login("ali").connect()) {
        assertServed(WireClient.unix(havuz.folder(), havuz.port()).user("ali").database("app"));

        havuz.admin("PAUSE; RESUME").orThrow();

        assertThat(client.query("SELECT session_user").value()).isEqualTo("ali");
      }
    }

    private void start(String options) {
      havuz.setting("auth_type", "ldap").setting("auth_ldap_options", slapd.fill(options)).start();
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void pamChecksThePasswordAndThenTheAccount(@TempDir Path dir) throws IOException {
    Path password = Files.writeString(dir.resolve("password"), PASSWORD);
    Path check =
        Files.writeString(
            dir.resolve("check"),
            "[ \"$PAM_RHOST\" = 127.0.0.1 ] && tr -d '\\0' | cmp -s - " + password);
    Files.writeString(
        dir.resolve("pgbouncer"),
        """
        auth optional pam_echo.so a message, which is no prompt
        auth required pam_exec.so quiet expose_authtok /bin/sh %s
        account required pam_succeed_if.so quiet user != locked
        """
            .formatted(check));
    havuz.setting("auth_type", "pam").setting("auth_pam_dir", dir).start();

    assertServed(login("ali"));
    for (WireClient.Builder wrong : List.of(login("ali").password("no"), login("locked"))) {
      assertThat(refusal(wrong).field('M')).isEqualTo("PAM authentication failed");
    }
  }

  private WireClient.Builder login(String user) {
    return havuz.client().user(user).password(PASSWORD);
  }
}
