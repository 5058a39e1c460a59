package dev.havuz.server.auth;

import dev.havuz.server.auth.ClientStep.Accepted;
import dev.havuz.server.auth.ClientStep.Challenge;
import dev.havuz.server.auth.ClientStep.Expensive;
import dev.havuz.server.auth.ClientStep.Request;
import dev.havuz.server.auth.ScramMessages.ClientFinal;
import dev.havuz.server.auth.ScramMessages.ClientFirst;
import dev.havuz.server.auth.ScramMessages.ServerFirst;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** The server's side of SCRAM-SHA-256. The secret plays no part until the proof is in. */
record ScramVerifier(
    Account account, ScramKeyCache cache, String serverNonce, @Nullable ChannelBinding binding) {
  ClientStep begin() {
    String bound = binding == null ? "" : ScramMessages.BOUND_MECHANISM + '\0';
    byte[] mechanisms = Wire.cstring(bound + ScramMessages.MECHANISM + '\0');
    return new Challenge(
        AuthCode.SASL, mechanisms, body -> onFirst(ClientFirst.parse(body, binding)));
  }

  private ClientStep onFirst(ClientFirst first) {
    ServerFirst reply = ServerFirst.of(first.nonce() + serverNonce, account.salt());
    return new Challenge(
        AuthCode.SASL_CONTINUE,
        Wire.utf8(reply.text()),
        body -> onFinal(first, reply, ClientFinal.parse(body)));
  }

  private ClientStep onFinal(ClientFirst first, ServerFirst reply, ClientFinal last)
      throws MalformedMessage {
    if (!last.channelBinding().equals(first.channelBinding())) {
      throw ScramMessages.malformed("unexpected channel-binding attribute");
    }
    if (!last.nonce().equals(reply.nonce())) {
      throw ScramMessages.malformed("nonce does not match");
    }
    return verify(first.authMessage(reply, last.withoutProof()), ScramMessages.key(last.proof()));
  }

  private ClientStep verify(String authMessage, byte[] proof) {
    if (account.secret() instanceof Secret.Scram scram) {
      return verifyStored(scram, authMessage, proof);
    }
    if (account.secret() instanceof Secret.Plain plain) {
      return plain.password().isEmpty()
          ? account.refuseSlowly(Account.EMPTY_PASSWORD)
          : verifyDerived(plain.password(), authMessage, proof);
    }
    return account.refuseSlowly("SCRAM authentication failed: user has MD5 secret");
  }

  private ClientStep verifyStored(Secret.Scram secret, String authMessage, byte[] proof) {
    ScramKeys keys = ScramKeys.recover(secret, authMessage, proof);
    if (keys == null) {
      return account.refuseSlowly(Account.WRONG_PASSWORD);
    }
    // Only deriving the keys of the empty password shows whether a secret was made from it.
    Accepted accepted = new Accepted(serverFinal(keys, authMessage), keys);
    ScramKeys empty = cache.get("", secret.salt());
    return empty != null
        ? unlessEmpty(accepted, empty, secret)
        : new Expensive(() -> unlessEmpty(accepted, cache.derive("", secret.salt()), secret));
  }

  private ClientStep unlessEmpty(Accepted accepted, ScramKeys empty, Secret.Scram secret) {
    return empty.belongTo(secret) ? account.refuse(Account.EMPTY_PASSWORD) : accepted;
  }

  /** Hands out no keys: their salt is ours, so no server would take them. */
  private ClientStep verifyDerived(String password, String authMessage, byte[] proof) {
    ScramKeys cached = cache.get(password, account.salt());
    if (cached != null && proves(proof, cached, authMessage)) {
      return new Accepted(serverFinal(cached, authMessage), null);
    }
    return new Expensive(
        () -> {
          ScramKeys keys = ScramKeys.derive(password, account.salt());
          cache.put(password, keys);
          return proves(proof, keys, authMessage)
              ? new Accepted(serverFinal(keys, authMessage), null)
              : account.refuse(Account.WRONG_PASSWORD);
        });
  }

  private static boolean proves(byte[] proof, ScramKeys keys, String authMessage) {
    return MessageDigest.isEqual(keys.clientProof(authMessage), proof);
  }

  private static Request serverFinal(ScramKeys keys, String authMessage) {
    return new Request(
        AuthCode.SASL_FINAL, ScramMessages.encodeServerFinal(keys.serverSignature(authMessage)));
  }
}
