package dev.havuz.server.auth;

import dev.havuz.server.auth.ClientStep.Accepted;

/** Checks a password that is sent in the clear, against any kind of secret. */
record CleartextVerifier(Account account, ScramKeyCache cache) {

  ClientStep begin() {
    return new ClientStep.Challenge(
        AuthCode.CLEARTEXT_PASSWORD, new byte[0], body -> verify(Wire.password(body)));
  }

  private ClientStep verify(byte[] password) {
    if (password.length == 0) {
      return ClientStep.Refused.emptyPassword();
    }
    if (account.secret() instanceof Secret.Scram scram) {
      return verify(Wire.text(password), scram);
    }
    return matches(password)
        ? new Accepted(null, null)
        : account.refuseSlowly(Account.WRONG_PASSWORD);
  }

  private boolean matches(byte[] password) {
    if (account.secret() instanceof Secret.Md5 md5) {
      String hash = Hashes.md5Secret(password, account.user());
      return Hashes.same(Wire.utf8(hash), Wire.utf8(md5.hash()));
    }
    return account.secret() instanceof Secret.Plain plain
        && Hashes.same(password, Wire.utf8(plain.password()));
  }

  private ClientStep verify(String password, Secret.Scram secret) {
    ScramKeys cached = cache.get(password, secret.salt());
    if (cached != null && cached.belongTo(secret)) {
      return new Accepted(null, cached);
    }
    return new ClientStep.Expensive(
        () -> {
          ScramKeys keys = ScramKeys.derive(password, secret.salt());
          if (!keys.belongTo(secret)) {
            return account.refuse(Account.WRONG_PASSWORD);
          }
          cache.put(password, keys);
          return new Accepted(null, keys);
        });
  }
}
