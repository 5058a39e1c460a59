package dev.havuz.server.auth;

import static dev.havuz.server.auth.Secrets.USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.auth.ServerStep.Expensive;
import dev.havuz.server.auth.ServerStep.Failed;
import dev.havuz.server.auth.ServerStep.Waiting;
import java.security.SecureRandom;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ServerAuthenticatorTest {
  private static final byte[] NOTHING = {};
  private static final byte[] MECHANISMS = Wire.utf8("SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0");

  private final SecureRandom random = new SecureRandom();
  private final ServerAuthenticator authenticator = new ServerAuthenticator(random);

  @ParameterizedTest
  @ValueSource(strings = {"plain", "md5"})
  void answersMd5(String kind) {
    Waiting step = (Waiting) begin(kind).on(AuthCode.MD5_PASSWORD, new byte[] {1, 2, 3, 4});

    assertThat(Wire.text(step.reply())).isEqualTo(Secrets.MD5_RESPONSE + "\0");
    assertThat(step.on(AuthCode.OK, NOTHING)).isInstanceOf(ServerStep.Done.class);
  }

  @Test
  void needsNoSecretForAServerThatTrusts() {
    assertThat(begin("none").on(AuthCode.OK, NOTHING)).isInstanceOf(ServerStep.Done.class);
  }

  @Test
  void derivesKeysOnceForEachSalt() {
    assertThat(login(Secrets.SCRAM, Secrets.PLAIN, null).proverWasExpensive).isTrue();
    assertThat(login(Secrets.SCRAM, Secrets.PLAIN, null).proverWasExpensive).isFalse();

    Login resalted = login(Secrets.SCRAM_RESALTED, Secrets.PLAIN, null);
    assertThat(resalted.proverWasExpensive).isTrue();
    assertThat(resalted.succeeded()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "SCRAM_SHA_256"})
  void passesAClientsKeysThroughAgainAndAgain(AuthMethod type) {
    ScramKeys keys =
        new Login(
                server(type, Secrets.SCRAM),
                authenticator.begin(USER, Secrets.PLAIN, null, ChannelBinding.Mode.PREFER, null))
            .keys();

    assertThat(login(Secrets.SCRAM, Secrets.SCRAM, keys).succeeded()).isTrue();
    assertThat(login(Secrets.SCRAM, Secrets.SCRAM, keys).succeeded()).isTrue();
    assertFails(login(Secrets.SCRAM_RESALTED, Secrets.SCRAM, keys).prover, "another salt");
  }

  @Test
  void aPlainPasswordGoesBeforePassedKeys() {
    ScramKeys keys = login(Secrets.SCRAM, Secrets.PLAIN, null).keys();

    assertThat(login(Secrets.SCRAM_RESALTED, Secrets.PLAIN, keys).succeeded()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "none, 3, has no password",
    "md5, 3, has only an MD5 secret; store the plain password",
    "scram, 5, has only a SCRAM secret",
    "md5, 10, has only an MD5 secret",
    "scram, 10, let a client log in",
    "plain, 7, does not support (request 7)"
  })
  void saysWhyASecretCannotServe(String kind, int code, String reason) {
    assertFails(begin(kind).on(code, code == AuthCode.SASL ? MECHANISMS : new byte[4]), reason);
  }

  @Test
  void refusesAnOkThatCutsScramShort() {
    Waiting afterFirst = startScram();
    Waiting afterProof = prove(afterFirst);

    assertFails(afterFirst.on(AuthCode.OK, NOTHING), "without proving");
    assertFails(afterProof.on(AuthCode.OK, NOTHING), "without proving");
  }

  @Test
  void refusesAChangeOfMethod() {
    assertFails(startScram().on(AuthCode.CLEARTEXT_PASSWORD, NOTHING), "out of turn");
  }

  @Test
  void checksTheServersSignature() {
    Waiting afterProof = prove(startScram());

    assertFails(
        afterProof.on(AuthCode.SASL_FINAL, ScramMessages.encodeServerFinal(new byte[32])),
        "signature is wrong");
    assertFails(afterProof.on(AuthCode.SASL_FINAL, Wire.utf8("v=")), "wrong length");
  }

  @Test
  void boundsWhatTheServerMayAskFor() {
    Waiting step = startScram();

    assertFails(serverFirst(step, "x,s=c2FsdA==,i=1000001"), "the limit is 1000000");
    assertFails(serverFirst(step, "x,s=c2FsdA==,i=0"), "iteration count");
    assertFails(serverFirst(step, "x,s=c2FsdA==,i=99999999999"), "iteration count");
    assertFails(serverFirst(step, "x,s=,i=1"), "invalid salt");
    assertFails(serverFirst(step, "x".repeat(2000) + ",s=c2FsdA==,i=1"), "longer than");
    assertFails(serverFirst(step, ",s=c2FsdA==,i=1"), "nonce");
    assertFails(step.on(AuthCode.SASL_CONTINUE, Wire.utf8("r=other,s=c2FsdA==,i=1")), "nonce");
    assertFails(begin("plain").on(AuthCode.MD5_PASSWORD, NOTHING), "MD5 salt");
    assertFails(begin("plain").on(AuthCode.SASL, Wire.utf8("OAUTHBEARER\0\0")), "does not offer");
  }

  private Waiting begin(String kind) {
    return authenticator.begin(USER, Secrets.named(kind), null, ChannelBinding.Mode.PREFER, null);
  }

  private Waiting startScram() {
    return (Waiting) begin("plain").on(AuthCode.SASL, MECHANISMS);
  }

  private static Waiting prove(Waiting afterFirst) {
    return (Waiting) ((Expensive) serverFirst(afterFirst, "x,s=c2FsdA==,i=1")).work().get();
  }

  private static ServerStep serverFirst(Waiting afterFirst, String afterOurNonce) {
    String sent = Wire.text(afterFirst.reply());
    String nonce = sent.substring(sent.indexOf(",r=") + 1);
    return afterFirst.on(AuthCode.SASL_CONTINUE, Wire.utf8(nonce + afterOurNonce));
  }

  private Login login(Secret onServer, Secret ours, ScramKeys keys) {
    return new Login(
        server(AuthMethod.SCRAM_SHA_256, onServer),
        authenticator.begin(USER, ours, keys, ChannelBinding.Mode.PREFER, null));
  }

  private ClientStep server(AuthMethod type, Secret secret) {
    return new ClientAuthenticator(random)
        .begin(new AuthPolicy(null, 1, List.of()), type, USER, secret, null);
  }

  private static void assertFails(ServerStep step, String reason) {
    assertThat(step)
        .isInstanceOfSatisfying(Failed.class, f -> assertThat(f.reason()).contains(reason));
  }
}
