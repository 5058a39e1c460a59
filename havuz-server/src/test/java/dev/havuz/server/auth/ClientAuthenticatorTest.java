package dev.havuz.server.auth;

import static dev.havuz.server.auth.Secrets.PASSWORD;
import static dev.havuz.server.auth.Secrets.USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.auth.ClientStep.Accepted;
import dev.havuz.server.auth.ClientStep.Challenge;
import dev.havuz.server.auth.ClientStep.Refused;
import java.security.SecureRandom;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ClientAuthenticatorTest {
  private final SecureRandom random = new SecureRandom();
  private final ClientAuthenticator authenticator = new ClientAuthenticator(random);

  @ParameterizedTest
  @CsvSource({
    "TRUST, plain, 0",
    "PLAIN, plain, 3",
    "PLAIN, md5, 3",
    "PLAIN, scram, 3",
    "MD5, plain, 5",
    "MD5, md5, 5",
    "MD5, scram, 10",
    "SCRAM_SHA_256, plain, 10",
    "SCRAM_SHA_256, scram, 10"
  })
  void acceptsTheRightPasswordAndCheaplyTheSecondTime(AuthMethod type, String kind, int code) {
    Login first = login(type, Secrets.named(kind), PASSWORD);
    Login second = login(type, Secrets.named(kind), PASSWORD);

    assertThat(first.succeeded()).isTrue();
    assertThat(first.codes).startsWith(code);
    assertThat(second.succeeded()).isTrue();
    assertThat(second.verifierWasExpensive).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "PLAIN, plain",
    "PLAIN, md5",
    "PLAIN, scram",
    "MD5, plain",
    "MD5, md5",
    "MD5, scram",
    "SCRAM_SHA_256, plain",
    "SCRAM_SHA_256, md5",
    "SCRAM_SHA_256, scram"
  })
  void anUnknownUserLooksLikeAWrongPassword(AuthMethod type, String kind) {
    Secret secret = Secrets.named(kind);
    login(type, secret, PASSWORD); // A warm cache must not give the user away.

    Login wrong = login(type, secret, "pen");
    Login unknown = login(authenticator.begin(policy(secret), type, USER, null, null), "pen");

    assertThat(unknown.codes).isEqualTo(wrong.codes);
    assertThat(unknown.verifierWasExpensive).isEqualTo(wrong.verifierWasExpensive);
    assertThat(List.of(unknown.refusal(), wrong.refusal()))
        .allMatch(refusal -> refusal.sqlState().equals("28P01"))
        .extracting(Refused::message)
        .containsOnly(
            (type == AuthMethod.SCRAM_SHA_256 ? "SASL" : "password") + " authentication failed");
    assertThat(unknown.refusal().reason()).isEqualTo("no such user: user");
  }

  @Test
  void aMockSaltIsStableForTheNameAndShapedLikeTheRealOnes() {
    AuthPolicy policy = policy(Secrets.SCRAM_RESALTED);
    AuthPolicy reloaded = policy(Secrets.SCRAM_RESALTED);

    ScramSalt salt =
        login(authenticator.begin(policy, AuthMethod.MD5, "ghost", null, null), "x").salt;

    assertThat(login(authenticator.begin(reloaded, AuthMethod.MD5, "ghost", null, null), "x").salt)
        .isEqualTo(salt);
    assertThat(login(authenticator.begin(policy, AuthMethod.MD5, "other", null, null), "x").salt)
        .isNotEqualTo(salt);
    assertThat(salt.iterations()).isEqualTo(100);
    assertThat(salt.bytes()).hasSize("another salt".length());
  }

  @Test
  void withMixedSecretsUnknownUsersGetBothMethodsInProportion() {
    AuthPolicy policy = policy(Secrets.SCRAM, Secrets.MD5, Secrets.MD5, Secrets.MD5);

    long scram =
        IntStream.range(0, 2000)
            .mapToObj(
                i ->
                    (Challenge)
                        authenticator.begin(policy, AuthMethod.MD5, "ghost" + i, null, null))
            .filter(challenge -> challenge.request().code() == AuthCode.SASL)
            .count();

    assertThat(scram).isBetween(350L, 650L);
  }

  @Test
  void trustAdmitsOnlyListedUsers() {
    AuthPolicy policy = policy();

    assertThat(authenticator.begin(policy, AuthMethod.TRUST, USER, new Secret.Plain(""), null))
        .isInstanceOf(Accepted.class);
    assertThat(
            ((Refused) authenticator.begin(policy, AuthMethod.TRUST, USER, null, null)).sqlState())
        .isEqualTo("28000");
  }

  @Test
  void anMd5SecretCannotServeScram() {
    assertThat(login(AuthMethod.SCRAM_SHA_256, Secrets.MD5, PASSWORD).refusal().reason())
        .isEqualTo("SCRAM authentication failed: user has MD5 secret");
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "SCRAM_SHA_256"})
  void aChangedPasswordIsNotAnsweredFromTheCache(AuthMethod type) {
    assertThat(login(type, Secrets.PLAIN, PASSWORD).succeeded()).isTrue();
    assertThat(login(type, Secrets.SCRAM, PASSWORD).succeeded()).isTrue();

    assertThat(login(type, new Secret.Plain("new"), PASSWORD).succeeded()).isFalse();
    assertThat(login(type, Secrets.SCRAM_OF_IX, PASSWORD).succeeded()).isFalse();
  }

  @Test
  void anEmptyPasswordIsRefusedInTheClear() {
    for (Secret secret : List.of(new Secret.Plain(""), Secrets.MD5_OF_NOTHING)) {
      Challenge challenge = (Challenge) begin(AuthMethod.PLAIN, secret);
      assertThat(((Refused) challenge.answer(new byte[] {0})).message())
          .isEqualTo("empty password returned by client");
    }
  }

  @Test
  void anEmptyPasswordIsRefusedByMd5() {
    for (Secret secret : new Secret[] {new Secret.Plain(""), Secrets.MD5_OF_NOTHING, null}) {
      ClientStep start = authenticator.begin(policy(), AuthMethod.MD5, USER, secret, null);
      ServerStep.Waiting client =
          new ServerAuthenticator(random)
              .begin(USER, Secrets.MD5_OF_NOTHING, null, ChannelBinding.Mode.PREFER, null);
      assertThat(new Login(start, client).refusal().sqlState()).isEqualTo("28P01");
    }
  }

  @Test
  void anEmptyPasswordIsRefusedByScram() {
    for (Secret secret : List.of(new Secret.Plain(""), Secrets.SCRAM_OF_NOTHING)) {
      ServerLogin client =
          new ServerLogin(
              USER, new Secret.Plain(""), null, false, null, new ScramKeyCache(), random);
      Login login =
          new Login(
              begin(AuthMethod.SCRAM_SHA_256, secret),
              new ServerStep.Waiting(null, client::onFirstRequest));
      assertThat(login.refusal().reason()).isEqualTo(Account.EMPTY_PASSWORD);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "SCRAM_SHA_256"})
  void passwordsArePreparedAsPostgresDoes(AuthMethod type) {
    assertThat(login(type, Secrets.SCRAM_OF_IX, "\u2168").succeeded()).isTrue();
    assertThat(login(type, Secrets.SCRAM_OF_IX, "I\u00ADX").succeeded()).isTrue();
    assertThat(login(type, Secrets.SCRAM_OF_SOFT_HYPHEN, "\u00AD").succeeded()).isTrue();
    assertThat(login(type, new Secret.Plain("şifre\u0007"), "şifre\u0007").succeeded()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "MD5"})
  void aPasswordMessageMustBeOneString(AuthMethod type) {
    Challenge challenge = (Challenge) begin(type, Secrets.PLAIN);

    for (String body : List.of("", PASSWORD, PASSWORD + "\0more\0")) {
      assertThat(((Refused) challenge.answer(Wire.utf8(body))).sqlState()).isEqualTo("08P01");
    }
  }

  private Login login(AuthMethod type, Secret secret, String password) {
    return login(begin(type, secret), password);
  }

  private Login login(ClientStep start, String password) {
    return new Login(
        start,
        new ServerAuthenticator(random)
            .begin(USER, new Secret.Plain(password), null, ChannelBinding.Mode.PREFER, null));
  }

  private ClientStep begin(AuthMethod type, Secret secret) {
    return authenticator.begin(policy(secret), type, USER, secret, null);
  }

  private static AuthPolicy policy(Secret... secrets) {
    return new AuthPolicy(null, 16, List.of(secrets));
  }
}
