package dev.havuz.server.auth;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What is stored for a user. Secrets compare by value and never print their content. */
public sealed interface Secret {
  /** That of a user who exists, but has no password to log in with. */
  Secret NONE = new Plain("");

  /**
   * Reads a password, or a secret in the form of {@code pg_authid.rolpassword}.
   *
   * @throws IllegalArgumentException if the text starts like a SCRAM secret but is not one
   */
  static Secret parse(String text) {
    if (text.startsWith(Scram.PREFIX)) {
      return Scram.parse(text);
    }
    return Md5.FORMAT.matcher(text).matches() ? new Md5(text.substring(3)) : new Plain(text);
  }

  /** The password itself, which serves every method. */
  record Plain(String password) implements Secret {
    @Override
    public String toString() {
      return "a plain password";
    }
  }

  /** The MD5 hash of password and user name, in lower-case hex. */
  record Md5(String hash) implements Secret {
    private static final Pattern FORMAT = Pattern.compile("md5[0-9a-f]{32}");

    @Override
    public String toString() {
      return "an MD5 secret";
    }
  }

  /** A SCRAM-SHA-256 secret, with its keys in base64. It can check a proof but not make one. */
  record Scram(ScramSalt salt, String storedKey, String serverKey) implements Secret {
    private static final String PREFIX = "SCRAM-SHA-256$";
    private static final Pattern FIELDS =
        Pattern.compile("([1-9]\\d{0,8}):([^$]+)\\$([^:]+):([^:]+)");

    private static Scram parse(String text) {
      Matcher fields = FIELDS.matcher(text.substring(PREFIX.length()));
      try {
        if (fields.matches()) {
          return new Scram(
              ScramSalt.of(Wire.base64(fields.group(2)), Integer.parseInt(fields.group(1))),
              Wire.base64(ScramMessages.key(fields.group(3))),
              Wire.base64(ScramMessages.key(fields.group(4))));
        }
      } catch (MalformedMessage e) {
        throw damaged();
      }
      throw damaged();
    }

    private static IllegalArgumentException damaged() {
      return new IllegalArgumentException("the SCRAM secret is cut short or damaged");
    }

    @Override
    public String toString() {
      return "a SCRAM secret";
    }
  }
}
