package dev.havuz.pgwire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import java.security.MessageDigest;

/**
 * What names a session in BackendKeyData and in a CancelRequest.
 *
 * @param secret a wire string: 4 bytes under protocol 3.0, and up to 256 under 3.2
 */
public record CancelKey(int pid, String secret) {
  public static CancelKey read(BodyReader body) {
    return new CancelKey(body.int32(), new String(body.rest(), ISO_8859_1));
  }

  /** Compares in a time that does not tell how much of a guess was right. */
  public boolean matches(CancelKey other) {
    return pid == other.pid
        && MessageDigest.isEqual(secret.getBytes(ISO_8859_1), other.secret.getBytes(ISO_8859_1));
  }

  void writeTo(ByteBuf out) {
    out.writeInt(pid).writeCharSequence(secret, ISO_8859_1);
  }

  @Override
  public String toString() {
    return "CancelKey[pid=" + pid + "]";
  }
}
