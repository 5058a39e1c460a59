package dev.havuz.bench;

import static java.util.stream.Collectors.joining;

import dev.havuz.testkit.ThrowawayPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * An entry for each way of logging in and each pool mode. They are in one process, so that the JVM
 * warms up once.
 */
final class FeatureConfig {
  static final String PLAIN_USER = "plain";
  static final String MD5_USER = "hashed";
  static final String QUERIED_USER = "queried";

  /** Both have the password in the clear, which serves for either method. */
  static final String USERS =
      "\"%1$s\" \"%3$s\"\n\"%2$s\" \"%3$s\"\n".formatted(PLAIN_USER, MD5_USER, Rig.PASSWORD);

  static final String LOGIN_TABLE =
      "CREATE TABLE IF NOT EXISTS logins AS SELECT '%1$s' AS name, 'md5' || md5('%2$s%1$s') AS secret"
          .formatted(QUERIED_USER, Rig.PASSWORD);

  private static final int RULES_PASSED_OVER = 1000;

  private static final String HBA =
      """
      host by_plain all 127.0.0.1/32 password
      host by_md5,by_query all 127.0.0.1/32 md5
      host by_scram all 127.0.0.1/32 scram-sha-256
      hostssl by_cert all 127.0.0.1/32 cert
      host by_trust,bench,tenants,session,statement,pinning all 127.0.0.1/32 trust
      %s
      host by_hba all 127.0.0.1/32 trust
      """;

  private static final String ENTRIES =
      """
      [databases]
      by_trust = %1$s
      by_plain = %1$s
      by_md5 = %1$s
      by_scram = %1$s
      by_query = %1$s auth_user=%2$s
      by_hba = %1$s
      by_cert = %1$s
      session = %1$s pool_mode=session
      statement = %1$s pool_mode=statement
      pinning = %1$s pool_mode=%3$s
      """;

  private static final String SETTINGS =
      """
      auth_type = hba
      auth_hba_file = %s
      auth_query = SELECT name, secret FROM logins WHERE name = $1
      client_tls_sslmode = allow
      client_tls_ca_file = %s
      """;

  private final String server;
  private final Path hba;
  private final Certificate certificate;

  FeatureConfig(Path folder, int serverPort) throws IOException {
    certificate = Certificate.in(folder).create();
    server =
        "host=%1$s port=%2$s dbname=%3$s user=%3$s"
            .formatted(ThrowawayPostgres.HOST, serverPort, Rig.LOGIN);
    String others =
        IntStream.range(0, RULES_PASSED_OVER)
            .mapToObj("host db%1$d user%1$d 127.0.0.1/32 md5"::formatted)
            .collect(joining("\n"));
    hba = Files.writeString(folder.resolve("hba.conf"), HBA.formatted(others));
  }

  Rig.Additions forHavuz() {
    return with("transaction");
  }

  /** Locks and temporary tables work there only in session mode. */
  Rig.Additions forPgBouncer() {
    return with("session");
  }

  private Rig.Additions with(String pinningMode) {
    return new Rig.Additions(
        ENTRIES.formatted(server, Rig.LOGIN, pinningMode),
        SETTINGS.formatted(hba, certificate.file()) + certificate.settings());
  }
}
