package dev.havuz.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Optional;

/** Answers the authentication requests of one login. */
final class Authenticator {
  private static final int OK = 0;
  private static final int CLEARTEXT = 3;
  private static final int MD5 = 5;
  private static final int SASL = 10;
  private static final int SASL_CONTINUE = 11;
  private static final int SASL_FINAL = 12;

  private final Scram scram = new Scram();
  private final String user;
  private final String password;

  Authenticator(String user, String password) {
    this.user = user;
    this.password = password;
  }

  Optional<Bytes> answer(BodyReader request) {
    try {
      return answer(request.int32(), request.rest());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private Optional<Bytes> answer(int code, byte[] data) throws GeneralSecurityException {
    String text = new String(data, UTF_8);
    return switch (code) {
      case OK -> Optional.empty();
      case CLEARTEXT -> Optional.of(Frontend.password(password));
      case MD5 -> Optional.of(Frontend.password("md5" + md5(md5(password + user), data)));
      case SASL -> Optional.of(Frontend.saslInitialResponse(Scram.MECHANISM, scram.clientFirst()));
      case SASL_CONTINUE -> Optional.of(Frontend.saslResponse(scram.clientFinal(text, password)));
      case SASL_FINAL -> {
        scram.verify(text);
        yield Optional.empty();
      }
      default -> throw new GeneralSecurityException("unsupported authentication request " + code);
    };
  }

  private static String md5(String text, byte... salt) throws GeneralSecurityException {
    MessageDigest md5 = MessageDigest.getInstance("MD5");
    md5.update(text.getBytes(UTF_8));
    return HexFormat.of().formatHex(md5.digest(salt));
  }
}
