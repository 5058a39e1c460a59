package dev.havuz.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.testkit.ThrowawayPostgres;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The deferred reset over TLS, on the newest PostgreSQL, whose pipelines differ. */
class EncryptedHandoverTest extends PoolFixture {
  private static final String STATE =
      "SELECT concat_ws(' ', pid, ssl, current_setting('role'), current_setting('work_mem'),"
          + " NULLIF(current_setting('app.tenant', true), ''))"
          + " FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

  @Test
  void theResetGoesThroughTls(@TempDir Path folder) throws Exception {
    X509Bundle identity =
        new CertificateBuilder().subject("CN=db").setIsCertificateAuthority(true).buildSelfSigned();
    try (ThrowawayPostgres server =
        ThrowawayPostgres.builder()
            .embedded()
            .tls(
                Files.writeString(folder.resolve("crt"), identity.getCertificatePEM()),
                Files.writeString(folder.resolve("key"), identity.getPrivateKeyPEM()))
            .start()) {
      server.execute("CREATE ROLE other SUPERUSER");
      pool.setJdbcUrl(Postgres.url(server.port(), "postgres?user=postgres&sslmode=require"));
      pool.setConnectionInitSql("SET work_mem = '9MB'");
      String clean = ask(STATE);
      assertThat(clean).endsWith(" t none 9MB");
      for (String first :
          new String[] {STATE, "VACUUM pg_am", "SELECT 1 --" + "x".repeat(99_000)}) {
        borrow(
            connection -> {
              run(connection, "SET app.tenant = acme", "SET ROLE other", "SET work_mem = '1MB'");
              assertThat(((ConnectionHandle) connection).backend.session.wire()).isNotNull();
            });
        borrow(
            connection -> {
              run(connection, first);
              assertThat(value(connection, STATE)).isEqualTo(clean);
            });
      }
      pool.close();
    }
  }
}
