package dev.havuz.server.auth;

/** Secrets of user "user", computed with Python's hashlib and not with the code under test. */
final class Secrets {
  static final String USER = "user";
  static final String PASSWORD = "pencil";

  static final Secret PLAIN = Secret.parse(PASSWORD);
  static final Secret MD5 = Secret.parse("md520c46e3762c864548e296b33c3406aa9");
  static final Secret MD5_OF_NOTHING = Secret.parse("md5ee11cbb19052e40b07aac0ca060c23ee");

  /** The answer to an MD5 request with the salt 1, 2, 3, 4. */
  static final String MD5_RESPONSE = "md54376eb6913b38f9aaff38dc7cf19ca76";

  /** With the salt of the example in RFC 7677. */
  static final Secret SCRAM =
      Secret.parse(
          "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$"
              + "WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:"
              + "wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU=");

  static final Secret SCRAM_RESALTED =
      Secret.parse(
          "SCRAM-SHA-256$100:YW5vdGhlciBzYWx0$"
              + "+NZbXwa3NG6sQRyTTSpmADExvnjsjntbXKtpTq08QMY=:"
              + "utzNY/+VFlbYOXb6JwTbKDy65KRZ8WLF9gHQjYwmMJ4=");
  static final Secret SCRAM_OF_NOTHING =
      Secret.parse(
          "SCRAM-SHA-256$10:W22ZaJ0SNY7soEsUEjb6gQ==$"
              + "62XNn65DTLzldXuHMHP7SdYHZBCFAD2X1XqIa3T4TjA=:"
              + "DoEOKXtd5iuzILxH+o9ZPupUiTr40mNczsJu0G8o9+Y=");
  static final Secret SCRAM_OF_IX =
      Secret.parse(
          "SCRAM-SHA-256$10:W22ZaJ0SNY7soEsUEjb6gQ==$"
              + "GJE30ugPktdf+4PN81YaRcA0nQ6ywoe8hfOFnUwnYCw=:"
              + "gE6zMRINS3+uIJJBg8UTD2bptdrkBlyRTwG7syJZV5I=");
  static final Secret SCRAM_OF_SOFT_HYPHEN =
      Secret.parse(
          "SCRAM-SHA-256$10:W22ZaJ0SNY7soEsUEjb6gQ==$"
              + "2QY5CrjfgBuymfJpIly+C1zScS3fCAMrcv/+UXyoLXQ=:"
              + "LmDSkv/7lpUh4FtJKFPVEbAdAJqN6DXVxii3bpdxkCI=");

  private Secrets() {}

  static Secret named(String kind) {
    return switch (kind) {
      case "plain" -> PLAIN;
      case "md5" -> MD5;
      case "scram" -> SCRAM;
      case "none" -> null;
      default -> throw new IllegalArgumentException(kind);
    };
  }
}
