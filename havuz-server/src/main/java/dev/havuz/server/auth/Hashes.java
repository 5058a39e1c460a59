package dev.havuz.server.auth;

import static com.ongres.scram.common.ScramMechanism.SCRAM_SHA_256;

import com.ongres.scram.common.ScramFunctions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The cheap hashes, among them those of PostgreSQL's md5 method. */
final class Hashes {
  static final int MD5_SALT_BYTES = 4;

  private Hashes() {}

  static byte[] sha256(byte[] message) {
    return ScramFunctions.hash(SCRAM_SHA_256, message);
  }

  static byte[] hmac(byte[] key, String message) {
    return ScramFunctions.hmac(SCRAM_SHA_256, key, Wire.utf8(message));
  }

  /** Compares in a time that depends on neither content nor a difference in length. */
  static boolean same(byte[] a, byte[] b) {
    return MessageDigest.isEqual(sha256(a), sha256(b));
  }

  /** The hash in an MD5 secret. */
  static String md5Secret(byte[] password, String user) {
    return md5Hex(password, Wire.utf8(user));
  }

  /** The answer to AuthenticationMD5Password. */
  static String md5Response(String secretHash, byte[] salt) {
    return "md5" + md5Hex(Wire.utf8(secretHash), salt);
  }

  private static String md5Hex(byte[] first, byte[] second) {
    try {
      MessageDigest md5 = MessageDigest.getInstance("MD5");
      md5.update(first);
      return HexFormat.of().formatHex(md5.digest(second));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("this JVM has no MD5", e);
    }
  }
}
