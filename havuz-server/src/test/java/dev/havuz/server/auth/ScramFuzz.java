package dev.havuz.server.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.havuz.server.fuzz.FuzzTarget;
import java.security.SecureRandom;
import java.util.List;

/** Two messages with a line feed between them, given to each side of a login. */
public final class ScramFuzz implements FuzzTarget {
  private static final String KEY = "dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";

  private final ServerAuthenticator authenticator = new ServerAuthenticator(new SecureRandom());
  private final ScramKeyCache cache = new ScramKeyCache();

  @Override
  public List<String> seeds() {
    return List.of(
        "SCRAM-SHA-256\0\0\0\0\13n,,n=,r=abc\nc=biws,r=abcdef,p=" + KEY,
        "SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0\nr=abcdef,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096",
        "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$" + KEY + ":" + KEY + "\nv=" + KEY);
  }

  @Override
  public void test(byte[] input) {
    String[] parts = new String(input, ISO_8859_1).split("\n", 2);
    byte[] first = parts[0].getBytes(ISO_8859_1);
    byte[] second = parts[parts.length - 1].getBytes(ISO_8859_1);

    fromClient(first, second);
    fromServer(first, second);
    try {
      FuzzTarget.check(
          ScramMessages.ServerFirst.parse(second).salt().iterations() > 0, "there are iterations");
    } catch (MalformedMessage refused) {
      // The login fails.
    }
    try {
      ScramMessages.parseServerFinal(second);
    } catch (MalformedMessage refused) {
      // The login fails.
    }
  }

  private void fromClient(byte[] first, byte[] second) {
    Secret.Scram secret = (Secret.Scram) Secrets.SCRAM;
    Account account = new Account(AuthMethod.SCRAM_SHA_256, Secrets.USER, secret, secret.salt());
    ClientStep step = new ScramVerifier(account, cache, "def", null).begin();
    for (byte[] message : List.of(first, second)) {
      step = step instanceof ClientStep.Challenge challenge ? challenge.answer(message) : step;
    }
    step = step instanceof ClientStep.Expensive expensive ? expensive.work().get() : step;
    FuzzTarget.check(step instanceof ClientStep.Refused, "nobody gets in without the password");
  }

  private void fromServer(byte[] first, byte[] second) {
    ServerStep step =
        authenticator
            .begin(Secrets.USER, Secrets.PLAIN, null, ChannelBinding.Mode.PREFER, null)
            .on(AuthCode.SASL, first);
    if (step instanceof ServerStep.Waiting waiting) {
      step = waiting.on(AuthCode.SASL_CONTINUE, second);
    }
    FuzzTarget.check(step instanceof ServerStep.Failed, "a server must repeat our nonce");
  }
}
