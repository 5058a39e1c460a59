package dev.havuz.server.auth;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/**
 * Verifies clients. Thread-safe. Keep one for the life of the process: a salt that changed at a
 * reload would show that its user is made up.
 *
 * <p>An unknown user and a wrong password look alike. The unknown user gets an exchange like that
 * of a known one, with a salt that is stable for the name, and the same error at the same step.
 * Where any user could need PBKDF2, every refusal pays for it; only a right password is answered
 * from the cache.
 */
public final class ClientAuthenticator {
  private static final int MOCK_KEY_BYTES = 32;

  private final SecureRandom random;
  private final byte[] mockKey = new byte[MOCK_KEY_BYTES];
  private final ScramKeyCache cache = new ScramKeyCache();

  public ClientAuthenticator(SecureRandom random) {
    this.random = random;
    random.nextBytes(mockKey);
  }

  /**
   * Starts a login. The first step is never {@link ClientStep.Expensive}.
   *
   * @param secret null for an unknown user
   */
  public ClientStep begin(AuthPolicy policy, String user, @Nullable Secret secret) {
    if (policy.type() == AuthType.TRUST && secret != null) {
      return new ClientStep.Accepted(null, null);
    }
    // Worked out for known users too, so that the first answer takes equally long.
    int nameHash = ByteBuffer.wrap(Hashes.hmac(mockKey, "shape:" + user)).getInt();
    AuthPolicy.Shape shape = secret == null ? policy.mockShape(nameHash) : policy.shapeOf(secret);
    ScramSalt madeUp = saltFor(user, shape);
    Account account =
        new Account(user, secret, secret instanceof Secret.Scram scram ? scram.salt() : madeUp);
    return switch (policy.type()) {
      case TRUST -> account.refuseTrust();
      case PLAIN -> new CleartextVerifier(account, cache).begin();
      case MD5 -> shape.scram() ? scram(account) : new Md5Verifier(account, random).begin();
      case SCRAM_SHA_256 -> scram(account);
    };
  }

  private ClientStep scram(Account account) {
    return new ScramVerifier(account, cache, ScramMessages.newNonce(random)).begin();
  }

  private ScramSalt saltFor(String user, AuthPolicy.Shape shape) {
    ByteBuffer salt = ByteBuffer.allocate(shape.saltBytes());
    while (salt.hasRemaining()) {
      byte[] block = Hashes.hmac(mockKey, "salt " + salt.position() + ":" + user);
      salt.put(block, 0, Math.min(block.length, salt.remaining()));
    }
    return ScramSalt.of(salt.array(), shape.iterations());
  }
}
