package dev.havuz.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.text.Normalizer;
import java.util.Base64;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/** The client's side of one SCRAM-SHA-256 exchange (RFC 5802), without channel binding. */
final class Scram {
  static final String MECHANISM = "SCRAM-SHA-256";

  private static final Pattern SERVER_FIRST = Pattern.compile("r=([^,]+),s=([^,]+),i=(\\d+)");

  private final String nonce = UUID.randomUUID().toString();
  private final String clientFirstBare = "n=,r=" + nonce;
  private String expectedServerFinal = "";

  String clientFirst() {
    return "n,," + clientFirstBare;
  }

  String clientFinal(String serverFirst, String password) throws GeneralSecurityException {
    Matcher server = SERVER_FIRST.matcher(serverFirst);
    if (!server.matches() || !server.group(1).startsWith(nonce)) {
      throw new GeneralSecurityException("bad server-first-message: " + serverFirst);
    }
    byte[] salt = Base64.getDecoder().decode(server.group(2));
    byte[] salted = salted(password, salt, Integer.parseInt(server.group(3)));
    String withoutProof = "c=biws,r=" + server.group(1);
    String authMessage = String.join(",", clientFirstBare, serverFirst, withoutProof);

    byte[] proof = hmac(salted, "Client Key");
    byte[] signature = hmac(MessageDigest.getInstance("SHA-256").digest(proof), authMessage);
    for (int i = 0; i < proof.length; i++) {
      proof[i] ^= signature[i];
    }
    expectedServerFinal = "v=" + base64(hmac(hmac(salted, "Server Key"), authMessage));
    return withoutProof + ",p=" + base64(proof);
  }

  void verify(String serverFinal) throws GeneralSecurityException {
    if (!serverFinal.equals(expectedServerFinal)) {
      throw new GeneralSecurityException("the server did not prove that it knows the password");
    }
  }

  private static byte[] salted(String password, byte[] salt, int iterations)
      throws GeneralSecurityException {
    // NFKC is the part of SASLprep that ordinary passwords meet.
    char[] prepared = Normalizer.normalize(password, Normalizer.Form.NFKC).toCharArray();
    return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
        .generateSecret(new PBEKeySpec(prepared, salt, iterations, 256))
        .getEncoded();
  }

  private static byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(key, "HmacSHA256"));
    return mac.doFinal(text.getBytes(UTF_8));
  }

  private static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }
}
