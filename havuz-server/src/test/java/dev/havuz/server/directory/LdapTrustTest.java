package dev.havuz.server.directory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LdapTrustTest {
  @Test
  void laterSourcesOverrideEarlierOnes(@TempDir Path dir) throws IOException {
    List<Path> system =
        List.of(
            dir.resolve("absent"),
            Files.writeString(
                dir.resolve("system"), "# TLS_REQCERT never\ntls_cacert\t/a.pem\r\n"));
    String own = Files.writeString(dir.resolve("own"), "TLS_REQCERT never").toString();

    assertThat(LdapTrust.read(system, Map.of())).isEqualTo(new LdapTrust(List.of("/a.pem"), true));
    assertThat(LdapTrust.read(system, Map.of("LDAPCONF", own)).verifies()).isFalse();
    assertThat(
            LdapTrust.read(
                system,
                Map.of("LDAPCONF", own, "LDAPTLS_REQCERT", "hard", "LDAPTLS_CACERT", "/b.pem")))
        .isEqualTo(new LdapTrust(List.of("/b.pem"), true));
  }
}
