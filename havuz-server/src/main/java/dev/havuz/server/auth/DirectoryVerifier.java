package dev.havuz.server.auth;

/** Asks for a password in the clear, and has LDAP or PAM check it. */
public record DirectoryVerifier(AuthMethod method, Directory directory, String user, String host) {
  public ClientStep begin() {
    return new ClientStep.Challenge(
        AuthCode.CLEARTEXT_PASSWORD, new byte[0], body -> onPassword(Wire.password(body)));
  }

  private ClientStep onPassword(byte[] password) {
    // To an LDAP server, an empty password asks for an anonymous bind, which succeeds.
    return password.length == 0
        ? ClientStep.Refused.emptyPassword()
        : new ClientStep.Blocking(() -> verify(password));
  }

  private ClientStep verify(byte[] password) {
    String refusal = directory.refusal(user, password, host);
    return refusal == null
        ? new ClientStep.Accepted(null, null, new Secret.Plain(Wire.text(password)))
        : ClientStep.Refused.password(method.name() + " authentication failed", refusal);
  }
}
