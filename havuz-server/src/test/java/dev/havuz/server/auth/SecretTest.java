package dev.havuz.server.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretTest {
  @Test
  void printsOnlyItsKind() {
    assertThat(Secrets.PLAIN).hasToString("a plain password");
    assertThat(Secrets.MD5).hasToString("an MD5 secret");
    assertThat(Secrets.SCRAM).hasToString("a SCRAM secret");
  }

  @ParameterizedTest
  @ValueSource(strings = {"md5", "md5secret", "md5zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz", "SCRAM"})
  void takesALookAlikeForAPassword(String text) {
    assertThat(Secret.parse(text)).isEqualTo(new Secret.Plain(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "4096:c2FsdA==", "4096:c2FsdA==$c2hvcnQ=:c2hvcnQ=", "0:!$!:!"})
  void refusesADamagedScramSecret(String fields) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Secret.parse("SCRAM-SHA-256$" + fields))
        .withMessage("the SCRAM secret is cut short or damaged");
  }
}
