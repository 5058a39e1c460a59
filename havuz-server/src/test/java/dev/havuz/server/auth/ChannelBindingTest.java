package dev.havuz.server.auth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.havuz.server.auth.ChannelBinding.Mode;
import java.security.SecureRandom;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our side for servers logs in to our side for clients, each with its own view of the channel. */
class ChannelBindingTest {
  private static final ChannelBinding OURS = new ChannelBinding(new byte[] {1});
  private static final ChannelBinding INTERCEPTED = new ChannelBinding(new byte[] {2});

  private final SecureRandom random = new SecureRandom();

  @Test
  void aProofServesOnlyItsOwnChannel() {
    assertThat(login(OURS, Mode.REQUIRE, OURS).succeeded()).isTrue();
    assertThat(login(OURS, Mode.PREFER, INTERCEPTED).refusal().message())
        .contains("channel-binding");
  }

  @Test
  void eitherSideMayDoWithout() {
    assertThat(login(null, Mode.PREFER, OURS).succeeded()).isTrue();
    assertThat(login(OURS, Mode.DISABLE, INTERCEPTED).succeeded()).isTrue();
  }

  @Test
  void anOfferThatWasRemovedOnTheWayIsNoticed() {
    ServerStep.Waiting answer =
        (ServerStep.Waiting)
            prover(Mode.PREFER, OURS).on(AuthCode.SASL, Wire.utf8("SCRAM-SHA-256\0\0"));
    assertThat(((ClientStep.Challenge) verifier(OURS)).answer(answer.reply()))
        .isInstanceOf(ClientStep.Refused.class);
  }

  @ParameterizedTest
  @ValueSource(
      ints = {AuthCode.OK, AuthCode.CLEARTEXT_PASSWORD, AuthCode.MD5_PASSWORD, AuthCode.SASL})
  void requireGivesNothingToAServerThatDoesNotBind(int code) {
    assertThat(prover(Mode.REQUIRE, OURS).on(code, Wire.utf8("SCRAM-SHA-256\0\0")))
        .isInstanceOfSatisfying(
            ServerStep.Failed.class,
            failed -> assertThat(failed.reason()).contains("server_channel_binding"));
  }

  private Login login(ChannelBinding offered, Mode mode, ChannelBinding seen) {
    return new Login(verifier(offered), prover(mode, seen));
  }

  private ClientStep verifier(ChannelBinding binding) {
    return new ClientAuthenticator(random)
        .begin(
            new AuthPolicy(null, 1, List.of()),
            AuthMethod.SCRAM_SHA_256,
            Secrets.USER,
            Secrets.PLAIN,
            binding);
  }

  private ServerStep.Waiting prover(Mode mode, ChannelBinding binding) {
    return new ServerAuthenticator(random).begin(Secrets.USER, Secrets.PLAIN, null, mode, binding);
  }
}
