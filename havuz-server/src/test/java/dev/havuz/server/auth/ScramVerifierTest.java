package dev.havuz.server.auth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.auth.ClientStep.Accepted;
import dev.havuz.server.auth.ClientStep.Challenge;
import dev.havuz.server.auth.ClientStep.Expensive;
import dev.havuz.server.auth.ClientStep.Refused;
import dev.havuz.server.auth.ScramMessages.ClientFirst;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The messages are those of the example in RFC 7677. */
class ScramVerifierTest {
  private static final String SERVER_NONCE = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  private static final String NONCE = "rOprNGfwEbeRWgbNEkqO" + SERVER_NONCE;
  private static final String PROOF = "dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";
  private static final String FIRST = "n,,n=user,r=rOprNGfwEbeRWgbNEkqO";
  private static final String FINAL = "c=biws,r=" + NONCE + ",p=" + PROOF;

  private final Secret.Scram secret = (Secret.Scram) Secrets.SCRAM;
  private final Challenge start =
      (Challenge)
          new ScramVerifier(
                  new Account(AuthMethod.SCRAM_SHA_256, "user", secret, secret.salt()),
                  new ScramKeyCache(),
                  SERVER_NONCE,
                  null)
              .begin();
  private final Challenge second = (Challenge) start.answer(initialResponse(FIRST));

  @Test
  void followsTheRfc() {
    Accepted accepted = (Accepted) finish(second.answer(Wire.utf8(FINAL)));

    assertThat(Wire.text(start.request().payload())).isEqualTo("SCRAM-SHA-256\0\0");
    assertThat(Wire.text(second.request().payload()))
        .isEqualTo("r=" + NONCE + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096");
    assertThat(Wire.text(accepted.last().payload()))
        .isEqualTo("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
    assertThat(accepted.keys().belongTo(secret)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"n,,n=,r=abc", "y,,n=,r=abc", "n,,n=*,r=abc,x=extension"})
  void takesTheFirstMessagesOfRealDrivers(String first) {
    assertThat(start.answer(initialResponse(first))).isInstanceOf(Challenge.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "n,,",
        "n,,n=",
        "n,,n=,r=",
        "n,,n=,r=a b",
        "n,,r=abc",
        "n,,m=x,n=,r=abc",
        "n,a=admin,n=,r=abc",
        "p=tls-server-end-point,,n=,r=abc"
      })
  void refusesAMalformedFirstMessage(String first) {
    assertViolation(start.answer(initialResponse(first)));
  }

  @Test
  void refusesBadFramingAndLongNonces() {
    byte[] body = initialResponse(FIRST);
    for (int length = 0; length < body.length; length++) {
      assertViolation(start.answer(Arrays.copyOf(body, length)));
    }
    body[0] = 'X';
    assertViolation(start.answer(body));
    assertViolation(start.answer(initialResponse(FIRST + "x".repeat(1024))));
  }

  @Test
  void refusesAMalformedFinalMessage() {
    for (String last :
        List.of(
            "",
            "c=biws,p=" + PROOF,
            "c=biws,r=" + NONCE,
            "c=biws,r=other,p=" + PROOF,
            FINAL.replace("biws", "eSws"),
            FINAL.replace(PROOF, "c2hvcnQ="),
            FINAL + ",x=more")) {
      assertViolation(second.answer(Wire.utf8(last)));
    }
  }

  @Test
  void noChangeToTheFinalMessageIsAccepted() {
    // The last two characters hold base64 padding, which carries no data.
    for (int i = 0; i < FINAL.length() - 2; i++) {
      byte[] body = Wire.utf8(FINAL);
      body[i] ^= 1;
      assertThat(finish(second.answer(body))).isInstanceOf(Refused.class);
    }
  }

  private static byte[] initialResponse(String message) {
    return new ClientFirst("", message, "", null).encode();
  }

  private static ClientStep finish(ClientStep step) {
    return step instanceof Expensive expensive ? expensive.work().get() : step;
  }

  private static void assertViolation(ClientStep step) {
    assertThat(step)
        .isInstanceOfSatisfying(
            Refused.class, refused -> assertThat(refused.sqlState()).isEqualTo("08P01"));
  }
}
