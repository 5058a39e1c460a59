package dev.havuz.server.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.e2e.harness.SharedPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What check, doctor and size print, and how they exit. */
class AdviceCommandsIT {
  @TempDir private Path folder;

  @Test
  void checkNeedsNoServerButReadsTheKeys() throws IOException {
    Path key = Files.writeString(folder.resolve("key.pem"), "not a key");
    String ini = "[databases]\n* = host=/nowhere\n[pgbouncer]\n";
    assertThat(run(0, "check", Files.writeString(folder.resolve("good.ini"), ini)))
        .contains("warning: ", "is valid");
    String tls =
        "client_tls_sslmode = require\nclient_tls_key_file = "
            + key
            + "\nclient_tls_cert_file = "
            + key;
    assertThat(run(1, "check", Files.writeString(folder.resolve("bad.ini"), ini + tls)))
        .contains("bad.ini:", "client_tls_");
  }

  @Test
  void checkWarnsOfAMissingFolder() throws IOException {
    String ini = "[pgbouncer]\nlogfile = " + folder.resolve("absent/log");
    assertThat(run(0, "check", Files.writeString(folder.resolve("havuz.ini"), ini)))
        .contains("logfile: there is no folder");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:postgresql://127.0.0.1/shop?user=app&password=hunter2",
        "host=127.0.0.1 user=app password=hunter2"
      })
  void aConnectionStringIsNotTakenForAFile(String given) throws IOException {
    assertThat(run(1, "check", given))
        .contains("postgres://user:password@")
        .doesNotContain("hunter2");
  }

  @Test
  void doctorFailsOnASeriousFinding() throws IOException {
    SharedPostgres.resetSchema();
    String url = "postgres://app:secret@127.0.0.1:" + SharedPostgres.server().port() + "/app";
    String json =
        run(
            1,
            "doctor",
            "--json",
            url,
            "--query=TABLE t",
            "--tenant-setting=app.tenant",
            "--tenant=a",
            "--tenant=b");
    assertThat(
            SharedPostgres.execute(
                    "SELECT $json$"
                        + json
                        + "$json$::jsonb @> '{\"serious\": true, \"findings\": [{\"kind\": \"tenants_share_rows\"}]}'")
                .value())
        .isEqualTo("t");
    assertThat(run(2, "doctor", url, "--query=TABLE t")).contains("--tenant");
  }

  @Test
  void sizePrintsAConfiguration() throws IOException {
    assertThat(run(0, "size", "--cores=4")).contains("default_pool_size = 9");
  }

  private String run(int status, Object... arguments) throws IOException {
    try (Launched havuz = Launched.start(Launched.command(arguments), folder)) {
      int actual = havuz.exitStatus();
      assertThat(actual).as(havuz.output()).isEqualTo(status);
      return havuz.output();
    }
  }
}
