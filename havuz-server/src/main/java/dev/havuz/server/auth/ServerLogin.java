package dev.havuz.server.auth;

import dev.havuz.server.auth.ScramMessages.ClientFinal;
import dev.havuz.server.auth.ScramMessages.ClientFirst;
import dev.havuz.server.auth.ScramMessages.ServerFirst;
import dev.havuz.server.auth.ServerStep.Failed;
import dev.havuz.server.auth.ServerStep.Waiting;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One login to a server. Once a method is chosen, only that method's next message is taken. */
record ServerLogin(
    String user,
    @Nullable Secret secret,
    @Nullable ScramKeys passThrough,
    boolean mustBind,
    @Nullable ChannelBinding binding,
    ScramKeyCache cache,
    SecureRandom random) {

  private interface PayloadHandler {
    ServerStep apply(byte[] payload) throws MalformedMessage;
  }

  ServerStep onFirstRequest(int code, byte[] payload) throws MalformedMessage {
    if (mustBind && !(code == AuthCode.SASL && canBind(payload))) {
      return new Failed(
          "server_channel_binding is require, but the server offers no SCRAM over TLS with channel binding");
    }
    return switch (code) {
      case AuthCode.OK -> new ServerStep.Done();
      case AuthCode.CLEARTEXT_PASSWORD -> cleartext();
      case AuthCode.MD5_PASSWORD -> md5(payload);
      case AuthCode.SASL -> scram(payload);
      default ->
          new Failed(
              "the server asks for an authentication method that Havuz does not support (request "
                  + code
                  + "); use scram-sha-256 in pg_hba.conf");
    };
  }

  private ServerStep cleartext() {
    return secret instanceof Secret.Plain plain
        ? expectOk(Wire.cstring(plain.password()))
        : cannotServe("password", "store the plain password");
  }

  private ServerStep md5(byte[] salt) throws MalformedMessage {
    if (salt.length != Hashes.MD5_SALT_BYTES) {
      throw new MalformedMessage("wrong length of the MD5 salt");
    }
    String hash;
    if (secret instanceof Secret.Md5 md5) {
      hash = md5.hash();
    } else if (secret instanceof Secret.Plain plain) {
      hash = Hashes.md5Secret(Wire.utf8(plain.password()), user);
    } else {
      return cannotServe("MD5", "store the plain password or its MD5 secret");
    }
    return expectOk(Wire.cstring(Hashes.md5Response(hash, salt)));
  }

  private boolean canBind(byte[] mechanisms) {
    return binding != null && offers(mechanisms, ScramMessages.BOUND_MECHANISM);
  }

  private static boolean offers(byte[] mechanisms, String mechanism) {
    return List.of(Wire.text(mechanisms).split("\0", -1)).contains(mechanism);
  }

  private ServerStep scram(byte[] mechanisms) {
    boolean binds = canBind(mechanisms);
    if (!binds && !offers(mechanisms, ScramMessages.MECHANISM)) {
      return new Failed("the server does not offer the SASL mechanism " + ScramMessages.MECHANISM);
    }
    if (passThrough == null && !(secret instanceof Secret.Plain)) {
      return cannotServe(
          "SCRAM",
          "store the plain password, or the server's SCRAM secret and let a client log in with it"
              + " first");
    }
    ClientFirst first = ClientFirst.of(ScramMessages.newNonce(random), binding, binds);
    return expect(
        first.encode(),
        AuthCode.SASL_CONTINUE,
        payload -> onServerFirst(first, ServerFirst.parse(payload)));
  }

  private ServerStep onServerFirst(ClientFirst first, ServerFirst reply) throws MalformedMessage {
    if (!reply.nonce().startsWith(first.nonce()) || reply.nonce().equals(first.nonce())) {
      throw ScramMessages.malformed("nonce does not extend ours");
    }
    if (secret instanceof Secret.Plain plain) {
      return proveWithPassword(plain.password(), first, reply);
    }
    if (passThrough != null && passThrough.salt().equals(reply.salt())) {
      return prove(passThrough, first, reply);
    }
    return new Failed(
        "the SCRAM secret of user \""
            + user
            + "\" has another salt or iteration count than the server's; copy it again from"
            + " pg_authid.rolpassword");
  }

  private ServerStep proveWithPassword(String password, ClientFirst first, ServerFirst reply) {
    ScramSalt salt = reply.salt();
    if (salt.iterations() > ScramSalt.MAX_ITERATIONS) {
      return new Failed(
          "the server asks for "
              + salt.iterations()
              + " SCRAM iterations, and the limit is "
              + ScramSalt.MAX_ITERATIONS);
    }
    ScramKeys cached = cache.get(password, salt);
    return cached != null
        ? prove(cached, first, reply)
        : new ServerStep.Expensive(() -> prove(cache.derive(password, salt), first, reply));
  }

  private static ServerStep prove(ScramKeys keys, ClientFirst first, ServerFirst reply) {
    String withoutProof = ClientFinal.withoutProof(first, reply);
    String authMessage = first.authMessage(reply, withoutProof);
    byte[] signature = keys.serverSignature(authMessage);
    return expect(
        ClientFinal.encode(withoutProof, keys.clientProof(authMessage)),
        AuthCode.SASL_FINAL,
        payload ->
            MessageDigest.isEqual(signature, ScramMessages.parseServerFinal(payload))
                ? expectOk(null)
                : new Failed("the server's SCRAM signature is wrong"));
  }

  private static ServerStep expectOk(byte @Nullable [] reply) {
    return expect(reply, AuthCode.OK, payload -> new ServerStep.Done());
  }

  private static ServerStep expect(byte @Nullable [] reply, int expected, PayloadHandler next) {
    return new Waiting(
        reply,
        (code, payload) -> {
          if (code == expected) {
            return next.apply(payload);
          }
          return new Failed(
              code == AuthCode.OK
                  ? "the server ended SCRAM without proving that it knows the password"
                  : "the server sent authentication request " + code + " out of turn");
        });
  }

  private Failed cannotServe(String method, String remedy) {
    String stored = secret == null ? "no password" : "only " + secret;
    return new Failed(
        "cannot do "
            + method
            + " authentication: wrong password type: user \""
            + user
            + "\" has "
            + stored
            + "; "
            + remedy);
  }
}
